import "./field.css";
import type { JSX } from "@solidjs/web";
import { ChevronDown } from "lucide";
import { createUniqueId, For, omit, Show } from "solid-js";
import { Icon } from "./icon.tsx";

type Labelled = { label: string; hint?: string; error?: string };

function described(id: string, props: Labelled): { "aria-describedby"?: string; "aria-invalid"?: "true" } {
  return {
    "aria-describedby": props.error || props.hint ? `${id}-hint` : undefined,
    "aria-invalid": props.error ? "true" : undefined,
  };
}

/** An error takes the hint's place. */
function Hint(props: Omit<Labelled, "label"> & { id: string }): JSX.Element {
  return (
    <Show when={props.error ?? props.hint}>
      <p id={`${props.id}-hint`} class={["field-hint", { invalid: !!props.error }]}>
        {props.error ?? props.hint}
      </p>
    </Show>
  );
}

function Field(props: Labelled & { id: string; children: JSX.Element }): JSX.Element {
  return (
    <div class="field">
      <label for={props.id}>{props.label}</label>
      <div class="field-control">{props.children}</div>
      <Hint id={props.id} hint={props.hint} error={props.error} />
    </div>
  );
}

/** What people type here is names, paths and commands, so nothing is corrected or capitalised. */
export function TextField(
  props: Labelled & { suggestions?: string[] } & JSX.InputHTMLAttributes<HTMLInputElement>,
): JSX.Element {
  const id = createUniqueId();
  return (
    <Field id={id} label={props.label} hint={props.hint} error={props.error}>
      <input
        id={id}
        autocomplete="off"
        autocapitalize="off"
        autocorrect="off"
        spellcheck="false"
        list={props.suggestions?.length ? `${id}-suggestions` : undefined}
        {...described(id, props)}
        {...omit(props, "label", "hint", "error", "suggestions")}
      />
      <Show when={props.suggestions?.length}>
        <datalist id={`${id}-suggestions`}>
          <For each={props.suggestions}>{(value) => <option value={value} />}</For>
        </datalist>
      </Show>
    </Field>
  );
}

export function TextAreaField(props: Labelled & JSX.TextareaHTMLAttributes<HTMLTextAreaElement>): JSX.Element {
  const id = createUniqueId();
  return (
    <Field id={id} label={props.label} hint={props.hint} error={props.error}>
      <textarea id={id} {...described(id, props)} {...omit(props, "label", "hint", "error")} />
    </Field>
  );
}

export function SelectField(props: Labelled & JSX.SelectHTMLAttributes<HTMLSelectElement>): JSX.Element {
  const id = createUniqueId();
  return (
    <Field id={id} label={props.label} hint={props.hint} error={props.error}>
      <select id={id} {...described(id, props)} {...omit(props, "label", "hint", "error")} />
      <Icon of={ChevronDown} />
    </Field>
  );
}

export function CheckField(props: Labelled & JSX.InputHTMLAttributes<HTMLInputElement>): JSX.Element {
  const id = createUniqueId();
  return (
    <div class="check-field">
      <input id={id} type="checkbox" {...described(id, props)} {...omit(props, "label", "hint", "error")} />
      <label for={id}>{props.label}</label>
      <Hint id={id} hint={props.hint} error={props.error} />
    </div>
  );
}
