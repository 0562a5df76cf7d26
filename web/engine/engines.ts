import { type Accessor, createContext } from "solid-js";
import type { Engine } from "./engine.ts";

export type Engines = {
  /** Those that this browser is signed in to, in the order in which they were added. */
  list: Accessor<Engine[]>;
  /** The one that `EngineContext` holds, unless a part of the page says otherwise. */
  current: Accessor<Engine>;
  /** Absent until that engine's list of sessions has arrived. */
  ownerOf(sessionId: string): Engine | undefined;
};

export const EnginesContext = createContext<Engines>();

export function createEngines(list: Accessor<Engine[]>, current: Accessor<Engine>): Engines {
  return {
    list,
    current,
    ownerOf: (sessionId) => list().find(({ sessions }) => sessions.list.some(({ id }) => id === sessionId)),
  };
}
