import type { JSX } from "@solidjs/web";
import { CircleStop, Ellipsis, Pencil, Trash2 } from "lucide";
import { Show, useContext } from "solid-js";
import type { SessionSummary } from "../../src/sessions/model.ts";
import { IconButton } from "../ui/button.tsx";
import { Menu, MenuItem } from "../ui/menu.tsx";
import { SessionDialogsContext } from "./session-dialogs.tsx";

export function SessionMenu(props: { session: SessionSummary }): JSX.Element {
  const dialogs = useContext(SessionDialogsContext);
  const ask = (kind: "rename" | "stop" | "remove"): void => dialogs.open({ kind, session: { ...props.session } });
  return (
    <Menu
      trigger={(attributes) => (
        <IconButton icon={Ellipsis} label={`Actions for ${props.session.name}`} {...attributes} />
      )}
    >
      <MenuItem icon={Pencil} onSelect={() => ask("rename")}>
        Rename…
      </MenuItem>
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
  );
}
