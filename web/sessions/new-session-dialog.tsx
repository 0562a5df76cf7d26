import { useNavigate } from "@solidjs/router";
import type { JSX } from "@solidjs/web";
import { split } from "shlex";
import { createSignal, For, Show, useContext } from "solid-js";
import type { PublicConfig } from "../../src/server/status-model.ts";
import { EngineContext } from "../engine/engine.ts";
import { WorktreeFields, worktreeSpecFrom } from "../git/worktree-fields.tsx";
import { estimateSize, rememberOwnSize } from "../terminal/size.ts";
import { Dialog } from "../ui/dialog.tsx";
import { createDraft } from "../ui/draft.ts";
import { SelectField, TextField } from "../ui/field.tsx";
import type { Fields } from "../ui/submission.ts";
import { AgentOptions, agentSpecFrom, TaskField } from "./agent-fields.tsx";

type Template = PublicConfig["session_templates"][number];

const LAST_TEMPLATE_KEY = "vogt.template";

export function NewSessionDialog(props: { onClose: () => void }): JSX.Element {
  const engine = useContext(EngineContext);
  const navigate = useNavigate();
  const [name, setName] = createSignal("");
  const [templateName, setTemplateName] = createSignal(localStorage.getItem(LAST_TEMPLATE_KEY));
  const [cwd, setCwd] = createSignal("");
  const [command, setCommand] = createSignal("");
  const task = createDraft(() => "task");

  const templates = (): Template[] => engine.config()?.session_templates ?? [];
  const template = (): Template | undefined =>
    templates().find((each) => each.name === templateName()) ?? templates()[0];
  const isAgent = (): boolean => template()?.tags.includes("agent") ?? false;
  const workspace = (): string => engine.auth()?.storage?.workspace_root ?? "the workspace";

  function suggestedName(): string {
    const program = template()?.name.replace(/ \(protected\)$/, "") ?? "Shell";
    const folder = cwd().trim().split("/").findLast(Boolean);
    const base = isAgent() ? [program, folder].filter(Boolean).join(" in ") : command().trim().slice(0, 40) || program;
    const taken = new Set(engine.sessions.list.map((session) => session.name));
    let candidate = base;
    for (let copy = 2; taken.has(candidate); copy++) candidate = `${base} ${copy}`;
    return candidate;
  }

  async function create(fields: Fields): Promise<void> {
    const argv = split(fields("command"));
    const size = estimateSize();
    const { id } = await engine.sessions.create({
      name: name().trim() || suggestedName(),
      cwd: cwd().trim() || (template()?.cwd ?? undefined),
      ...(argv.length > 0 ? { command: argv, env: template()?.env } : { template: template()?.name }),
      ...agentSpecFrom(fields),
      worktree: worktreeSpecFrom(fields),
      ...size,
    });
    if (isAgent()) task.set("");
    localStorage.setItem(LAST_TEMPLATE_KEY, template()?.name ?? "");
    rememberOwnSize(id, size);
    navigate(`/t/${id}`);
  }

  return (
    <Dialog title="New session" action="Start" onSubmit={create} onClose={props.onClose}>
      <TextField label="Name" placeholder={suggestedName()} onInput={(event) => setName(event.currentTarget.value)} />
      <SelectField
        label="Template"
        hint={template()?.description}
        onChange={(event) => setTemplateName(event.currentTarget.value)}
      >
        <For each={templates()} keyed={false} fallback={<option>Shell</option>}>
          {(each) => (
            <option value={each().name} selected={each() === template()}>
              {each().name}
            </option>
          )}
        </For>
      </SelectField>
      <Show when={isAgent()}>
        <TaskField draft={task} />
      </Show>
      <TextField
        label="Directory"
        class="mono"
        placeholder={template()?.cwd ?? "Optional"}
        hint={`Inside ${workspace()}`}
        onInput={(event) => setCwd(event.currentTarget.value)}
      />
      <WorktreeFields />
      <Show
        when={isAgent()}
        fallback={
          <TextField
            label="Command"
            name="command"
            class="mono"
            placeholder="Optional"
            hint="Runs in place of the template's program, without a shell."
            value={command()}
            onInput={(event) => setCommand(event.currentTarget.value)}
          />
        }
      >
        <details class="more-fields">
          <summary>More</summary>
          <div>
            <AgentOptions />
          </div>
        </details>
      </Show>
    </Dialog>
  );
}
