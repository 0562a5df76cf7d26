import { mkdirSync } from "node:fs";
import { join as shellJoin } from "shlex";
import { writeFileAtomic } from "./atomic-write.ts";
import { selfCommand } from "./build-info.ts";
import { policyHookBeside, policyHookScript } from "./policy-hook.ts";
import type { StatePaths } from "./state-paths.ts";

/** Gives sessions and agents' hooks one path to this program, wherever an upgrade moves it. */
export function writeLauncher(paths: StatePaths): void {
  mkdirSync(paths.bin, { recursive: true, mode: 0o700 });
  const script = (...args: string[]): string => `#!/bin/sh\nexec ${shellJoin(selfCommand(...args))} "$@"\n`;
  writeFileAtomic(paths.launcher, script(), 0o700);
  writeFileAtomic(paths.agentAuth, script("agent-auth"), 0o700);
  writeFileAtomic(paths.gitAskpass, script("git-askpass"), 0o700);
  writeFileAtomic(policyHookBeside(paths.launcher), policyHookScript(paths.launcher), 0o700);
}
