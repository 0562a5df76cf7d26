import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { join as shellJoin } from "shlex";
import { writeFileAtomic } from "../platform/atomic-write.ts";
import { selfCommand } from "../platform/build-info.ts";
import type { EngineInfo } from "../platform/engine-lock.ts";
import type { Log } from "../platform/log.ts";
import type { StatePaths } from "../platform/state-paths.ts";

/** Leaves in the state directory what lets the command line find this engine, and sessions find the command line. */
export function announce(paths: StatePaths, info: EngineInfo, log: Log): void {
  try {
    writeFileAtomic(paths.engineInfo, JSON.stringify(info));
    mkdirSync(paths.bin, { recursive: true });
    writeFileAtomic(join(paths.bin, "vogt-engine"), `#!/bin/sh\nexec ${shellJoin(selfCommand())} "$@"\n`, 0o700);
  } catch (error) {
    // On a full disk the sessions are still worth serving.
    log.error({ err: error }, "could not record the engine's address; the command line may not find it");
  }
}
