import { readdirSync, readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { codeOf } from "./errors.ts";

export type ProcessInfo = {
  pid: number;
  parent: number;
  group: number;
  /** The terminal session on Linux; 0 on macOS, where `ps` does not give it. */
  session: number;
  zombie: boolean;
};

export async function listProcesses(): Promise<ProcessInfo[]> {
  if (process.platform === "linux") {
    return readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) ? (readProcStat(Number(name)) ?? []) : []));
  }
  return (await ps("-axo", "pid=,ppid=,pgid=,stat=")).map(([pid, parent, group, state]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    session: 0,
    zombie: state?.startsWith("Z") ?? false,
  }));
}

function readProcStat(pid: number): ProcessInfo | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, "latin1");
  } catch {
    return undefined; // It ended since the listing.
  }
  // The name in parentheses may itself hold spaces and parentheses.
  const [state, parent, group, session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { pid, parent: Number(parent), group: Number(group), session: Number(session), zombie: state === "Z" };
}

/** Which of these processes were started with one of these `NAME=value` entries in their environment. */
export async function startedWith(pids: number[], entries: ReadonlySet<string>): Promise<number[]> {
  if (process.platform !== "linux") {
    const wanted = new Set(pids);
    const matching = (await ps("-xEwwo", "pid=,command=")).filter((words) => words.some((word) => entries.has(word)));
    return matching.map(([pid]) => Number(pid)).filter((pid) => wanted.has(pid));
  }
  const matches = await Promise.all(
    pids.map(async (pid) => {
      // Another user's process, or one that has ended, is unreadable and not ours.
      const environment = await readFile(`/proc/${pid}/environ`, "latin1").catch(() => "");
      return environment.split("\0").some((entry) => entries.has(entry));
    }),
  );
  return pids.filter((_, index) => matches[index]);
}

async function ps(...args: string[]): Promise<string[][]> {
  const text = await new Response(Bun.spawn(["/bin/ps", ...args], { stderr: "ignore" }).stdout).text();
  return text
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/));
}

/** False when the process is gone or is not ours to signal. */
export function signalProcess(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    if (codeOf(error) === "ESRCH" || codeOf(error) === "EPERM") return false;
    throw error;
  }
}
