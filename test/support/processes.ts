import { listProcesses } from "../../src/platform/processes.ts";

/** A zombie has ended, whether or not this machine's init has got round to it. */
export async function isRunning(pid: number) {
  return (await listProcesses()).some((process) => process.pid === pid && !process.zombie);
}
