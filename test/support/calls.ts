import { appendFileSync } from "node:fs";

/** Notes requests that succeeded, as "GET /healthz". After a whole run, every operation must be among them. */
export function recordCalls(calls: string[]) {
  const file = process.env.VOGT_TEST_CALLS;
  if (file && calls.length > 0) appendFileSync(file, `${[...new Set(calls)].join("\n")}\n`);
}
