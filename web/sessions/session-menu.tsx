import type { JSX } from "@solidjs/web";
import { CircleStop, Ellipsis, Eye, Pencil, Share2, Tag, Trash2 } from "lucide";
import { Show, useContext } from "solid-js";
import type { SessionSummary } from "../../src/sessions/model.ts";
import { EngineContext } from "../engine/engine.ts";
import { IconButton } from "../ui/button.tsx";
import { Menu, MenuItem } from "../ui/menu.tsx";
import { type SessionAction, SessionDialogsContext } from "./session-dialogs.tsx";

export function SessionMenu(props: { session: SessionSummary }): JSX.Element {
  const engine = useContext(EngineContext);
  const dialogs = useContext(SessionDialogsContext);
  const ask = (kind: SessionAction): void => dialogs.open({ kind, session: { ...props.session } });
  return (
    <Show when={engine.can("sessions")}>
      <Menu
        trigger={(attributes) => (
          <IconButton icon={Ellipsis} label={`Actions for ${props.session.name}`} {...attributes} />
        )}
      >
        <MenuItem icon={Pencil} onSelect={() => ask("rename")}>
          Rename…
        </MenuItem>
        <MenuItem icon={Tag} onSelect={() => ask("workItem")}>
          Work item…
        </MenuItem>
        <Show when={engine.can("person")}>
          <MenuItem icon={Eye} onSelect={() => ask("role")}>
            Role…
          </MenuItem>
          <MenuItem icon={Share2} onSelect={() => ask("share")}>
            Share…
          </MenuItem>
        </Show>
        <Show when={props.session.alive}>
          <MenuItem icon={CircleStop} onSelect={() => ask("stop")}>
            Stop…
          </MenuItem>
        </Show>
        <hr />
        <MenuItem icon={Trash2} destructive onSelect={() => ask("remove")}>
          Remove…
        </MenuItem>
      </Menu>
    </Show>
  );
}
