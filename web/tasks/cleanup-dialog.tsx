import type { JSX } from "@solidjs/web";
import { useContext } from "solid-js";
import { counted } from "../../src/platform/text.ts";
import type { OperationalStatus } from "../../src/server/status-model.ts";
import type { ArtifactCleanup } from "../../src/tasks/model.ts";
import { EngineContext } from "../engine/engine.ts";
import { Answered, createQuery } from "../engine/query.tsx";
import { memorySize } from "../sessions/figures.ts";
import { Dialog } from "../ui/dialog.tsx";
import { TextField } from "../ui/field.tsx";
import type { Fields } from "../ui/submission.ts";
import { ToastContext } from "../ui/toast.tsx";

export function CleanupDialog(props: { onClose: () => void }): JSX.Element {
  const { client } = useContext(EngineContext);
  const toast = useContext(ToastContext);
  const status = createQuery<OperationalStatus>(() => "api/status");

  async function cleanUp(fields: Fields): Promise<void> {
    const done = await client.request<ArtifactCleanup>("POST", "api/agent-tasks/artifacts/cleanup", {
      keep_latest_runs_per_task: Number(fields("keep")),
    });
    const files =
      done.removed_prompt_file_count + done.removed_context_file_count + done.removed_session_prompt_file_count;
    const removed = `Removed ${counted(files, "file")}, ${memorySize(done.removed_bytes)}.`;
    toast(files > 0 ? removed : "There was nothing to remove.", "success");
  }

  return (
    <Dialog title="Clean up prompt files" action="Clean up" onSubmit={cleanUp} onClose={props.onClose}>
      <p class="muted">Removes the files of older runs, deleted tasks and removed sessions. Runs stay listed.</p>
      <Answered query={status}>
        {(reply) => (
          <dl class="task-figures">
            <Figure name="Prompts of runs" value={reply().agent_tasks.prompt_file_count} />
            <Figure name="Context files" value={reply().agent_tasks.context_file_count} />
            <Figure name="Briefs of sessions" value={reply().agent_tasks.session_prompt_file_count} />
            <Figure name="Folders of deleted tasks" value={reply().agent_tasks.orphan_task_dir_count} />
            <Figure name="Size" value={memorySize(reply().agent_tasks.prompt_bytes)} />
          </dl>
        )}
      </Answered>
      <TextField
        label="Latest runs to keep, for each task"
        name="keep"
        type="number"
        min={0}
        required
        defaultValue="10"
      />
    </Dialog>
  );
}

function Figure(props: { name: string; value: string | number }): JSX.Element {
  return (
    <div>
      <dt>{props.name}</dt>
      <dd>{props.value}</dd>
    </div>
  );
}
