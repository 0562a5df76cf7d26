import { keptToken } from "../auth/break-glass.ts";
import { selfCommand } from "../platform/build-info.ts";
import { prepareDirectories } from "../platform/config/directories.ts";
import { type ConfigFlags, loadConfig, unknownVariables } from "../platform/config/load.ts";
import { readEngineInfo, tryEngineLock } from "../platform/engine-lock.ts";
import { CommandError } from "../platform/errors.ts";
import { createLog } from "../platform/log.ts";
import { statePaths } from "../platform/state-paths.ts";
import { startEngine } from "../server/engine.ts";
import { printWelcome } from "./welcome.ts";

const STOP_SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP"] as const;

export async function serve(flags: ConfigFlags): Promise<void> {
  if (process.pid === 1) {
    const { runAsInit } = await import("../platform/init.ts");
    process.exit(await runAsInit(selfCommand(...process.argv.slice(2))));
  }

  const config = prepareDirectories(loadConfig(flags, process.env));
  const paths = statePaths(config.state_dir);
  const lock = tryEngineLock(paths);
  if (!lock) {
    const other = readEngineInfo(paths);
    const owner = other ? `another engine (pid ${other.pid}, ${other.url})` : "another engine";
    throw new CommandError(`the state directory ${paths.root} is in use by ${owner}`);
  }

  const stopped = new Promise((resolve) => {
    for (const signal of STOP_SIGNALS) process.on(signal, resolve);
  });
  const log = createLog(config.log_level);
  for (const name of unknownVariables(process.env)) log.warn({ name }, "this variable is not a setting");
  const token = config.token ?? keptToken(paths.token);
  const engine = await startEngine({ ...config, token }, log);
  // One session's or one request's fault must not take the others' engine away.
  process.on("uncaughtException", (error) => log.error({ err: error }, "uncaught exception"));
  process.on("unhandledRejection", (error) => log.error({ err: error }, "unhandled rejection"));
  log.info({ event: "engine.start", url: engine.url, state_dir: paths.root });
  printWelcome({ config, localUrl: engine.url, token, tokenFile: paths.token });

  log.info({ event: "engine.stop", signal: await stopped });
  await engine.close();
  lock.release();
}
