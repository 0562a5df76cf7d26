import "./choice-field.css";
import type { JSX } from "@solidjs/web";
import { For } from "solid-js";

export type Choice = { value: string; label: string; hint: string };

/** One of a few, each of which needs a line of explanation. */
export function ChoiceField(props: { label: string; name: string; choices: Choice[]; initial: string }): JSX.Element {
  return (
    <fieldset class="choices">
      <legend>{props.label}</legend>
      <For each={props.choices} keyed={(choice) => choice.value}>
        {(choice) => (
          <label>
            <input
              type="radio"
              name={props.name}
              value={choice().value}
              defaultChecked={choice().value === props.initial}
              required
            />
            {choice().label}
            <span class="field-hint">{choice().hint}</span>
          </label>
        )}
      </For>
    </fieldset>
  );
}
