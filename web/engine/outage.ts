import { type Accessor, createSignal } from "solid-js";
import { SocketClosed } from "./event-feed.ts";
import { obstacleTo } from "./obstacle.ts";
import { EngineError, hasStatus } from "./refusal.ts";

const CLOSE_RESTARTING = 1012;
/** An engine says that it is going, and not whether it will be back. A restart takes about a second. */
const RESTART_PATIENCE_MS = 10_000;

/** `label` is a word or two, and `text` has the cause. */
export type Outage = { label: string; text: string };

export const NO_NETWORK: Outage = { label: "No network", text: "This device is offline. Waiting for a network…" };
const RESTARTING: Outage = { label: "Restarting", text: "The engine is restarting or stopping. Reconnecting…" };
const UNREACHABLE: Outage = { label: "Offline", text: "The engine cannot be reached. Reconnecting…" };

type OutageWatch = { outage: Accessor<Outage | undefined>; note(online: boolean, cause?: unknown): void };

/** Turns the failures of an engine's event stream into what a person should be told. */
export function createOutageWatch(engine: URL): OutageWatch {
  const [outage, setOutage] = createSignal<Outage>();
  let saidGoodbyeAt = 0;
  let isOnline = false;
  let isProbing = false;
  let obstacle: string | undefined;

  function explain(cause: unknown): Outage {
    if (Date.now() - saidGoodbyeAt < RESTART_PATIENCE_MS) return RESTARTING;
    if (!navigator.onLine) return NO_NETWORK;
    if (hasStatus(cause, 0)) return obstacle ? { label: "Blocked", text: obstacle } : UNREACHABLE;
    // A proxy answers with one of these for an engine that is away.
    if (!(cause instanceof EngineError) || [502, 503, 504].includes(cause.status)) return UNREACHABLE;
    return { label: "Refused", text: `The engine does not serve this app. ${cause.message}` };
  }

  async function probe(cause: unknown): Promise<void> {
    isProbing = true;
    obstacle = await obstacleTo(engine);
    isProbing = false;
    if (!isOnline) setOutage(explain(cause));
  }

  function note(online: boolean, cause?: unknown): void {
    isOnline = online;
    if (online) [saidGoodbyeAt, obstacle] = [0, undefined];
    if (cause instanceof SocketClosed && cause.code === CLOSE_RESTARTING) saidGoodbyeAt = Date.now();
    setOutage(online ? undefined : explain(cause));
    if (hasStatus(cause, 0) && !isProbing) void probe(cause);
  }

  return { outage, note };
}
