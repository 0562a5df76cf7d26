import type { JSX } from "@solidjs/web";
import ms, { type StringValue } from "ms";
import { For } from "solid-js";
import { SelectField } from "./field.tsx";
import type { Fields } from "./submission.ts";

type Lifetime = StringValue | "Never";

/** Read it with `expiresInSeconds`. */
export function ExpiryField(props: { choices: Lifetime[]; initial: Lifetime }): JSX.Element {
  return (
    <SelectField label="Expires" name="lifetime">
      <For each={props.choices}>
        {(choice) => (
          <option value={choice} selected={choice === props.initial}>
            {choice === "Never" ? choice : `In ${choice}`}
          </option>
        )}
      </For>
    </SelectField>
  );
}

export function expiresInSeconds(fields: Fields): number | undefined {
  const lifetime = fields("lifetime") as Lifetime;
  return lifetime === "Never" ? undefined : ms(lifetime) / 1000;
}
