import type { JSX } from "@solidjs/web";
import { Show, useContext } from "solid-js";
import { AccountContext } from "../engine/account.ts";
import { EngineContext } from "../engine/engine.ts";
import { EnginesContext } from "../engine/engines.ts";

/** Its children hold on to their engine, so a switch builds them afresh. The terminals stay outside it, and live on. */
export function OnCurrentEngine(props: { children: JSX.Element }): JSX.Element {
  const engines = useContext(EnginesContext);
  return (
    <Show when={!engines.adrift() && engines.current()} keyed>
      {(engine) => (
        <AccountContext value={engine.machine.account}>
          <EngineContext value={engine}>{props.children}</EngineContext>
        </AccountContext>
      )}
    </Show>
  );
}
