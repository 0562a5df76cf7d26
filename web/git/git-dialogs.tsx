import { useNavigate } from "@solidjs/router";
import type { JSX } from "@solidjs/web";
import { createSignal, For, Show, untrack, useContext } from "solid-js";
import type { BranchInfo, WorktreeRemoved } from "../../src/git/model.ts";
import { EngineContext } from "../engine/engine.ts";
import { type Choice, ChoiceField } from "../ui/choice-field.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { SelectField, TextField } from "../ui/field.tsx";
import type { Fields } from "../ui/submission.ts";
import { ToastContext } from "../ui/toast.tsx";
import { CheckoutContext } from "./checkout.ts";
import type { ChangedFile } from "./files.ts";

const REMOVALS: Choice[] = [
  { value: "keep", label: "Keep it", hint: "Stops if anything is uncommitted. An unmerged branch stays." },
  { value: "discard", label: "Discard it", hint: "Deletes uncommitted changes and the branch, for good." },
];

export function DiscardDialog(props: { file: ChangedFile; onClose: () => void }): JSX.Element {
  const { run, status } = useContext(CheckoutContext);
  const path = untrack(() => props.file.path);
  // A discard takes both rows of a file, so the row that was chosen does not say what will happen.
  const entries = untrack(status.reply)?.entries.filter((entry) => entry.path === path) ?? [];
  const from = entries[0]?.from;
  const isNew = entries.every(({ index, worktree }) => /^(\?\?|A[ MDT]| A)$/.test(index + worktree));

  async function discard(): Promise<void> {
    // The old name of a renamed file comes back, unless a new file has taken it.
    const isFree = !status.reply()?.entries.some((entry) => entry.path === from);
    await run({ op: "discard", path });
    if (from && isFree) await run({ op: "discard", path: from });
  }

  return (
    <Dialog title="Discard changes?" action="Discard" destructive onSubmit={discard} onClose={props.onClose}>
      <p>
        <code>{path}</code>{" "}
        {isNew ? "has never been committed, and will be deleted." : "goes back to the last commit, staged changes too."}{" "}
        This cannot be undone.
      </p>
    </Dialog>
  );
}

export function BranchDialog(props: { onClose: () => void }): JSX.Element {
  const { run, watch } = useContext(CheckoutContext);
  const branches = watch<BranchInfo>("branch");
  const [chosen, setChosen] = createSignal("");
  return (
    <Dialog
      title="Switch branch"
      action={chosen() ? "Switch" : "Create"}
      onSubmit={(fields) => run({ op: "checkout", branch: chosen() || fields("name").trim(), create: !chosen() })}
      onClose={props.onClose}
    >
      <SelectField
        label="Branch"
        hint="The files change under any session that works here."
        onChange={(event) => setChosen(event.currentTarget.value)}
      >
        <option value="">A new branch</option>
        <For each={branches.reply()?.all}>
          {(name) => (
            <option value={name} disabled={name === branches.reply()?.current}>
              {name}
            </option>
          )}
        </For>
      </SelectField>
      <Show when={!chosen()}>
        <TextField label="Name" name="name" class="mono" required />
      </Show>
    </Dialog>
  );
}

export function RemoveWorktreeDialog(props: { onClose: () => void }): JSX.Element {
  const { client } = useContext(EngineContext);
  const { repo } = useContext(CheckoutContext);
  const toast = useContext(ToastContext);
  const navigate = useNavigate();

  async function remove(fields: Fields): Promise<void> {
    const discards = fields("work") === "discard";
    const request = { repo, discard_changes: discards, discard_commits: discards };
    const { kept_branch } = await client.request<WorktreeRemoved>("POST", "api/git/worktree/remove", request);
    toast(kept_branch ? `Removed the worktree, and kept the branch ${kept_branch}` : "Removed the worktree", "success");
    navigate("/git", { replace: true });
  }

  return (
    <Dialog title="Remove this worktree?" action="Remove" destructive onSubmit={remove} onClose={props.onClose}>
      <p>Its directory is deleted, with the files that git ignores.</p>
      <ChoiceField label="Work that is not merged" name="work" choices={REMOVALS} initial="keep" />
    </Dialog>
  );
}
