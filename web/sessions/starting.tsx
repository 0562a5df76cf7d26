import type { JSX } from "@solidjs/web";
import { type IconNode, Plus } from "lucide";
import { Show, useContext } from "solid-js";
import { EngineContext } from "../engine/engine.ts";
import { Button } from "../ui/button.tsx";
import { EmptyState } from "../ui/states.tsx";
import { SessionDialogsContext } from "./session-dialogs.tsx";

export function NewSessionButton(props: { label?: string }): JSX.Element {
  const { can } = useContext(EngineContext);
  const dialogs = useContext(SessionDialogsContext);
  return (
    <Show when={can("sessions")}>
      <Button variant="primary" icon={Plus} onClick={() => dialogs.open({ kind: "create" })}>
        {props.label ?? "New session"}
      </Button>
    </Show>
  );
}

export function NoSessions(props: { icon: IconNode; text: string }): JSX.Element {
  return (
    <EmptyState icon={props.icon} title="No sessions yet" text={props.text}>
      <NewSessionButton label="Start your first session" />
    </EmptyState>
  );
}
