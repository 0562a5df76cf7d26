import type { JSX } from "@solidjs/web";
import { Show } from "solid-js";
import { SessionDialogs } from "../sessions/session-dialogs.tsx";
import { type Engine, EngineContext } from "./engine.ts";

/** Makes its children, and the dialogs that they open, act on this engine. */
export function OnEngine(props: { engine: Engine; children: JSX.Element }): JSX.Element {
  return (
    <Show when={props.engine} keyed>
      {(engine) => (
        <EngineContext value={engine}>
          <SessionDialogs>{props.children}</SessionDialogs>
        </EngineContext>
      )}
    </Show>
  );
}
