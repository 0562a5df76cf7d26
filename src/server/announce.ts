import { writeFileAtomic } from "../platform/atomic-write.ts";
import type { EngineInfo } from "../platform/engine-lock.ts";
import { writeLauncher } from "../platform/launcher.ts";
import type { Log } from "../platform/log.ts";
import type { StatePaths } from "../platform/state-paths.ts";

/** Leaves in the state directory what lets the command line find this engine, and sessions find the command line. */
export function announce(paths: StatePaths, info: EngineInfo, log: Log): void {
  try {
    writeFileAtomic(paths.engineInfo, JSON.stringify(info));
    writeLauncher(paths);
  } catch (error) {
    // On a full disk the sessions are still worth serving.
    log.error({ err: error }, "could not record the engine's address; the command line may not find it");
  }
}
