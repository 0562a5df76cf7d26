import "./field.css";
import type { JSX } from "@solidjs/web";
import { ChevronDown } from "lucide";
import { createUniqueId, omit, Show } from "solid-js";
import { Icon } from "./icon.tsx";

type Labelled = { label: string; hint?: string };

function Field(props: Labelled & { id: string; children: JSX.Element }): JSX.Element {
  return (
    <div class="field">
      <label for={props.id}>{props.label}</label>
      <div class="field-control">{props.children}</div>
      <Show when={props.hint}>
        <p id={`${props.id}-hint`} class="field-hint">
          {props.hint}
        </p>
      </Show>
    </div>
  );
}

/** What people type here is names, paths and commands, so nothing is corrected or capitalised. */
export function TextField(props: Labelled & JSX.InputHTMLAttributes<HTMLInputElement>): JSX.Element {
  const id = createUniqueId();
  return (
    <Field id={id} label={props.label} hint={props.hint}>
      <input
        id={id}
        autocomplete="off"
        autocapitalize="off"
        autocorrect="off"
        spellcheck="false"
        aria-describedby={props.hint ? `${id}-hint` : undefined}
        {...omit(props, "label", "hint")}
      />
    </Field>
  );
}

export function TextAreaField(props: Labelled & JSX.TextareaHTMLAttributes<HTMLTextAreaElement>): JSX.Element {
  const id = createUniqueId();
  return (
    <Field id={id} label={props.label} hint={props.hint}>
      <textarea id={id} aria-describedby={props.hint ? `${id}-hint` : undefined} {...omit(props, "label", "hint")} />
    </Field>
  );
}

export function SelectField(props: Labelled & JSX.SelectHTMLAttributes<HTMLSelectElement>): JSX.Element {
  const id = createUniqueId();
  return (
    <Field id={id} label={props.label} hint={props.hint}>
      <select id={id} aria-describedby={props.hint ? `${id}-hint` : undefined} {...omit(props, "label", "hint")} />
      <Icon of={ChevronDown} />
    </Field>
  );
}
