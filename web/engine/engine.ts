import { type Accessor, createContext, createSignal, onSettled } from "solid-js";
import type { AuthCheck, PublicConfig } from "../../src/server/status-model.ts";
import type { EngineClient } from "./client.ts";
import { EventStream } from "./events.ts";
import { createSessions, type Sessions } from "./sessions.ts";

/** Everything the pages know of one engine. */
export type Engine = {
  client: EngineClient;
  events: EventStream;
  connection: Accessor<"connecting" | "online" | "offline">;
  config: Accessor<PublicConfig | undefined>;
  auth: Accessor<AuthCheck | undefined>;
  sessions: Sessions;
};

export const EngineContext = createContext<Engine>();

/** Follows an engine for as long as the calling component lives. */
export function createEngine(client: EngineClient): Engine {
  const lifetime = new AbortController();
  const [connection, setConnection] = createSignal<ReturnType<Engine["connection"]>>("connecting");
  const [config, setConfig] = createSignal<PublicConfig>();
  const [auth, setAuth] = createSignal<AuthCheck>();

  function onOnline(online: boolean): void {
    setConnection(online ? "online" : "offline");
    if (!online) return;
    // A restart may have changed the settings. If these fail, the last answers stand until the next connection.
    void Promise.allSettled([
      client.request<PublicConfig>("GET", "api/config").then(setConfig),
      client.request<AuthCheck>("GET", "api/auth/check").then(setAuth),
    ]);
  }

  const events = new EventStream(client, onOnline, lifetime.signal);
  const sessions = createSessions(client, events);
  onSettled(() => {
    void events.connect();
    return () => lifetime.abort();
  });

  return { client, events, connection, config, auth, sessions };
}
