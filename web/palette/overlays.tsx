import type { JSX } from "@solidjs/web";
import { Show, useContext } from "solid-js";
import { EnginesContext } from "../engine/engines.ts";
import { OnEngine } from "../engine/on-engine.tsx";
import { NewSessionDialog } from "../sessions/new-session-dialog.tsx";
import type { ThemeSetting } from "../ui/theme.ts";
import { WorkspaceContext } from "../workspace/workspace.ts";
import { CommandsContext } from "./commands.ts";
import { Palette } from "./palette.tsx";
import { ShortcutHelp } from "./shortcut-help.tsx";

/** What a shortcut opens over any page. It acts on the engine of the session in use. */
export function Overlays(props: { theme: ThemeSetting }): JSX.Element {
  const engines = useContext(EnginesContext);
  const workspace = useContext(WorkspaceContext);
  const commands = useContext(CommandsContext);
  return (
    <OnEngine engine={engines.ownerOf(workspace.current() ?? "") ?? engines.current()}>
      <Show when={commands.overlay()} keyed>
        {(overlay) => {
          const close = (): void => commands.dismiss(overlay);
          if (overlay.kind === "help") return <ShortcutHelp onClose={close} />;
          if (overlay.kind === "newSession") return <NewSessionDialog onClose={close} />;
          return <Palette purpose={overlay.kind} theme={props.theme} onClose={close} />;
        }}
      </Show>
    </OnEngine>
  );
}
