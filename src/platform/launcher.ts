import { mkdirSync } from "node:fs";
import { join as shellJoin } from "shlex";
import { writeFileAtomic } from "./atomic-write.ts";
import { selfCommand } from "./build-info.ts";
import { policyHookBeside, policyHookScript } from "./policy-hook.ts";
import type { StatePaths } from "./state-paths.ts";

/** Gives sessions and agents' hooks one path to this program, wherever an upgrade moves it. */
export function writeLauncher(paths: StatePaths): void {
  mkdirSync(paths.bin, { recursive: true, mode: 0o700 });
  writeFileAtomic(paths.launcher, `#!/bin/sh\nexec ${shellJoin(selfCommand())} "$@"\n`, 0o700);
  writeFileAtomic(policyHookBeside(paths.launcher), policyHookScript(paths.launcher), 0o700);
}
