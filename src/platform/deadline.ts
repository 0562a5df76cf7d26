import { once } from "node:events";
import type { Log } from "./log.ts";

/** Runs `work` with a signal that aborts after `ms`, or with `parent`. The timer ends with the work. */
export async function withDeadline<Result>(
  ms: number,
  parent: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), ms);
  try {
    return await work(parent ? AbortSignal.any([parent, deadline.signal]) : deadline.signal);
  } finally {
    clearTimeout(timer);
  }
}

/** Waits for `work`, and gives false if `ms` pass or `parent` aborts first. The work itself goes on. */
export function endsWithin(ms: number, work: Promise<unknown>, parent?: AbortSignal): Promise<boolean> {
  return withDeadline(ms, parent, (signal) => {
    const late = signal.aborted ? Promise.resolve(false) : once(signal, "abort").then(() => false);
    return Promise.race([work.then(() => true), late]);
  });
}

/** Tries `attempt` every `everyMs` until it gives a value; undefined once `forMs` have passed. */
export async function retry<Value>(
  { everyMs, forMs }: { everyMs: number; forMs: number },
  attempt: () => Value | undefined | Promise<Value | undefined>,
): Promise<Value | undefined> {
  const giveUpAt = performance.now() + forMs;
  for (;;) {
    const value = await attempt();
    if (value !== undefined || performance.now() >= giveUpAt) return value;
    await Bun.sleep(everyMs);
  }
}

/** Runs `work` again `ms` after each time that it has ended, until the signal aborts. A failure is logged. */
export function every(ms: number, signal: AbortSignal, log: Log, work: (round: number) => Promise<unknown>): void {
  let round = 0;
  const timer = setTimeout(async () => {
    await work(round++).catch((error) => log.error({ err: error }, "periodic work failed"));
    if (!signal.aborted) timer.refresh();
  }, ms).unref();
  signal.addEventListener("abort", () => clearTimeout(timer));
}
