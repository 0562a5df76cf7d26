import { dlopen } from "bun:ffi";
import { existsSync } from "node:fs";
import { listProcesses } from "./processes.ts";

const WNOHANG = 1;
const FORWARDED = ["SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT"] as const;

/**
 * PID 1 inherits every orphan and must reap it. Doing that inside the engine would steal the exit statuses of its own
 * children, so PID 1 runs the engine as its only child and reaps all the others. Gives the child's exit code.
 */
export function runAsInit(command: string[]): Promise<number> {
  const musl = `/lib/ld-musl-${process.arch === "arm64" ? "aarch64" : "x86_64"}.so.1`;
  const libc = dlopen(existsSync(musl) ? musl : "libc.so.6", {
    waitpid: { args: ["i32", "ptr", "i32"], returns: "i32" },
  });
  const child = Bun.spawn(command, { stdio: ["inherit", "inherit", "inherit"] });
  for (const signal of FORWARDED) process.on(signal, () => child.kill(signal));
  process.on("SIGCHLD", async () => {
    for (const { pid, parent, zombie } of await listProcesses()) {
      if (zombie && parent === 1 && pid !== child.pid) libc.symbols.waitpid(pid, null, WNOHANG);
    }
  });
  return child.exited;
}
