import { useNavigate } from "@solidjs/router";
import type { JSX } from "@solidjs/web";
import { split } from "shlex";
import { createSignal, For, useContext } from "solid-js";
import type { PublicConfig } from "../../src/server/status-model.ts";
import { EngineContext } from "../engine/engine.ts";
import { estimateSize, rememberOwnSize } from "../terminal/size.ts";
import { Dialog } from "../ui/dialog.tsx";
import { SelectField, TextField } from "../ui/field.tsx";

type Template = PublicConfig["session_templates"][number];

export function NewSessionDialog(props: { onClose: () => void }): JSX.Element {
  const engine = useContext(EngineContext);
  const navigate = useNavigate();
  const [name, setName] = createSignal("");
  const [templateIndex, setTemplateIndex] = createSignal(0);
  const [cwd, setCwd] = createSignal("");
  const [command, setCommand] = createSignal("");

  const templates = (): Template[] => engine.config()?.session_templates ?? [];
  const template = (): Template | undefined => templates()[templateIndex()];
  const workspace = (): string => engine.auth()?.storage?.workspace_root ?? "the workspace";

  function suggestedName(): string {
    const base = command().trim().slice(0, 40) || (template()?.name ?? "Shell");
    const taken = new Set(engine.sessions.list.map((session) => session.name));
    let candidate = base;
    for (let copy = 2; taken.has(candidate); copy++) candidate = `${base} ${copy}`;
    return candidate;
  }

  async function create(): Promise<void> {
    const argv = split(command());
    const size = estimateSize();
    const { id } = await engine.sessions.create({
      name: name().trim() || suggestedName(),
      cwd: cwd().trim() || (template()?.cwd ?? undefined),
      ...(argv.length > 0 ? { command: argv, env: template()?.env } : { template: template()?.name }),
      ...size,
    });
    rememberOwnSize(id, size);
    navigate(`/t/${id}`);
  }

  return (
    <Dialog title="New session" action="Start" onSubmit={create} onClose={props.onClose}>
      <TextField label="Name" placeholder={suggestedName()} onInput={(event) => setName(event.currentTarget.value)} />
      <SelectField
        label="Template"
        hint={template()?.description}
        onChange={(event) => setTemplateIndex(event.currentTarget.selectedIndex)}
      >
        <For each={templates()} keyed={false} fallback={<option>Shell</option>}>
          {(each) => <option>{each().name}</option>}
        </For>
      </SelectField>
      <TextField
        label="Directory"
        class="mono"
        placeholder={template()?.cwd ?? "Optional"}
        hint={`Inside ${workspace()}`}
        onInput={(event) => setCwd(event.currentTarget.value)}
      />
      <TextField
        label="Command"
        class="mono"
        placeholder="Optional"
        hint="Runs in place of the template's program, without a shell."
        onInput={(event) => setCommand(event.currentTarget.value)}
      />
    </Dialog>
  );
}
