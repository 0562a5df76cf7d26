import { existsSync } from "node:fs";
import { type ConfigFlags, loadConfig } from "../platform/config/load.ts";
import { retry } from "../platform/deadline.ts";
import { readEngineInfo, tryEngineLock } from "../platform/engine-lock.ts";
import { CommandError } from "../platform/errors.ts";
import { createLog } from "../platform/log.ts";
import { signalProcess } from "../platform/processes.ts";
import { statePaths } from "../platform/state-paths.ts";
import { createCore } from "../server/core.ts";

const PATIENCE = { everyMs: 20, forMs: 30_000 };

/** Ends the engine, takes its place to end the sessions and record their exits, and so lets the host exit. */
export async function stop(flags: ConfigFlags): Promise<void> {
  const config = loadConfig(flags, process.env);
  const paths = statePaths(config.state_dir);
  if (!existsSync(paths.database)) return console.log(`Nothing is running in ${paths.root}.`);
  // Run from inside a session, this command ends its own terminal.
  process.on("SIGHUP", () => undefined);

  const signalled = new Set<number>();
  const lock = await retry(PATIENCE, () => {
    const taken = tryEngineLock(paths);
    const pid = taken ? undefined : readEngineInfo(paths)?.pid;
    if (pid && !signalled.has(pid) && signalProcess(pid, "SIGTERM")) signalled.add(pid);
    return taken;
  });
  if (!lock) throw new CommandError(`the engine in ${paths.root} did not stop within ${PATIENCE.forMs / 1000} s`);

  const core = createCore(config, createLog("warn"));
  await core.registry.adopt();
  const running = core.registry.list().filter(({ alive }) => alive).length;
  await core.registry.kill(core.registry.list(), { by: "vogt-engine stop" });
  await core.close();
  const hostEnded = await retry(PATIENCE, () => (core.host.isRunning() ? undefined : true));
  lock.release();
  if (!hostEnded) throw new CommandError(`the PTY host did not exit; see ${paths.hostLog}`);
  const engine = signalled.size > 0 ? "Stopped the engine" : "No engine was running";
  console.log(`${engine}; ended ${running} ${running === 1 ? "session" : "sessions"}.`);
}
