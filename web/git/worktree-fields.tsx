import type { JSX } from "@solidjs/web";
import { createSignal, Show } from "solid-js";
import type { WorktreeSpec } from "../../src/sessions/worktree-model.ts";
import { SelectField, TextField } from "../ui/field.tsx";
import type { Fields } from "../ui/submission.ts";

export function WorktreeFields(): JSX.Element {
  const [wanted, setWanted] = createSignal(false);
  return (
    <>
      <SelectField label="Work in" name="worktree" onChange={(event) => setWanted(event.currentTarget.value !== "")}>
        <option value="">The directory itself</option>
        <option value="new">A new git worktree</option>
      </SelectField>
      <Show when={wanted()}>
        <div class="field-pair">
          <TextField label="Branch" name="branch" class="mono" placeholder="Automatic" />
          <TextField label="Base" name="base" class="mono" placeholder="HEAD" />
        </div>
      </Show>
    </>
  );
}

export function worktreeSpecFrom(fields: Fields): WorktreeSpec | undefined {
  return fields("worktree") ? { branch: fields("branch"), base: fields("base") } : undefined;
}
