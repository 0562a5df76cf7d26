import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { median } from "../../bench/rounds.ts";
import { memoryMb } from "../../bench/usage.ts";
import { startFenced } from "../fuzz/support/fenced-engine.ts";
import { fuzzRound } from "../fuzz/support/rounds.ts";
import { SEED } from "../fuzz/support/values.ts";

const ROUNDS = Number(process.env.SOAK_ROUNDS ?? 30);
/** The last third may stand this much above the middle one. */
const ALLOWED = { ratio: 1.15, slackMb: 10 };
/** This catches one request that takes a great deal and gives it back. It counts the executable's own pages too. */
const MAX_PEAK_MB = 600;

const peakMb = (pid: number) =>
  (Number(/^VmHWM:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "latin1"))[1]) * 1024) / 1e6;

test(
  `over ${ROUNDS} rounds of bad requests, none gets a 500 or hangs, and the engine's memory levels off`,
  async () => {
    await using fenced = await startFenced({ ENGINE_LOG_LEVEL: "warn" });
    const { pid } = fenced.engine.process;
    const [samples, problems] = [[], []];
    let sent = 0;
    for (let round = 0; round < ROUNDS; round++) {
      const result = await fuzzRound(fenced, round);
      problems.push(...result.problems);
      sent += result.sent;
      samples.push(memoryMb([pid]));
      fenced.model.turns.items.length = fenced.model.ledger.length = 0;
    }

    const [first, middle, last] = [0, 1, 2].map((third) =>
      Math.round(median(samples.slice((third * ROUNDS) / 3, ((third + 1) * ROUNDS) / 3))),
    );
    const peak = Math.round(peakMb(pid));
    console.log(`${sent} requests, seed ${SEED}: ${first}, ${middle} and ${last} MB by thirds, ${peak} MB at the peak`);
    expect([...problems, ...fenced.faults()]).toEqual([]);
    expect(last).toBeLessThan(middle * ALLOWED.ratio + ALLOWED.slackMb);
    expect(peak).toBeLessThan(MAX_PEAK_MB);
  },
  ROUNDS * 120_000,
);
