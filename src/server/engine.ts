import { rmSync } from "node:fs";
import { authenticator } from "../auth/authenticator.ts";
import { writeFileAtomic } from "../platform/atomic-write.ts";
import { WEB_DIR } from "../platform/build-info.ts";
import type { Config } from "../platform/config/load.ts";
import { Dispatcher } from "../platform/dispatcher.ts";
import type { EngineInfo } from "../platform/engine-lock.ts";
import type { Log } from "../platform/log.ts";
import { attachRoute } from "../sessions/attachment.ts";
import { sessionOperations } from "../sessions/operations.ts";
import { createCore } from "./core.ts";
import { EventStreams } from "./events.ts";
import { Listener } from "./listener.ts";
import { Router } from "./router.ts";
import { statusOperations } from "./status.ts";
import { WebApp } from "./web-app.ts";

export type Engine = { url: string; close(): Promise<void> };

/** Builds the services, adopts the running sessions, and listens. The caller holds the engine lock. */
export async function startEngine(config: Config & { token: string }, log: Log): Promise<Engine> {
  const core = createCore(config, log);
  const { registry, paths } = core;
  const authenticate = authenticator(config.token);
  const streams = new EventStreams(core.events);
  const router = new Router({
    operations: [
      ...statusOperations({ core, streams, socketCount: () => listener.socketCount }),
      streams.operation(),
      ...Object.values(sessionOperations(registry, core.changes)),
    ],
    sockets: [attachRoute({ registry, authenticate, log })],
    webApp: new WebApp(WEB_DIR),
    authenticate,
    dispatcher: new Dispatcher(config.token_mutating_request_limit_per_minute, log),
    log,
  });

  await registry.adopt();
  const listener: Listener = new Listener(config, log, (request, exchange) => router.respond(request, exchange));
  const url = listener.localUrl;
  core.launcher.engineUrl = url;
  try {
    writeFileAtomic(paths.engineInfo, JSON.stringify({ pid: process.pid, url } satisfies EngineInfo));
  } catch (error) {
    // On a full disk the sessions are still worth serving.
    rmSync(paths.engineInfo, { force: true });
    log.error({ err: error }, "could not record the engine's address; the command line will not find it");
  }
  core.host.ensureRunning().catch((error) => log.error({ err: error }, "could not start the PTY host"));

  return {
    url,
    async close() {
      listener.close();
      rmSync(paths.engineInfo, { force: true });
      await core.close();
    },
  };
}
