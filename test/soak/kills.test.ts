import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { startWithModel } from "../support/turns.ts";
import { WORKLOADS } from "./workloads.ts";

const KILLS = Number(process.env.SOAK_KILLS ?? 6);
const SEED = Number(process.env.SOAK_SEED ?? 1);
const STEP_GAP_MS = 25;

/** A quarter of the kills fall while the engine is starting, and the rest once it is serving. */
const moment = fc.record({
  whileStarting: fc.constantFrom(true, false, false, false),
  afterMs: fc.noBias(fc.nat(900)),
});

test(
  `${KILLS} kills of the engine under mixed load lose nothing and double nothing`,
  async () => {
    await using bench = await startWithModel();
    const { engine } = bench;
    const workloads = await Promise.all(WORKLOADS.map((begin) => begin(bench)));
    let isOver = false;
    const loops = workloads.map(async (workload) => {
      for (let nth = 1; !isOver; nth++) await Promise.allSettled([workload.step(nth), Bun.sleep(STEP_GAP_MS)]);
    });

    await Bun.sleep(1000);
    for (const { whileStarting, afterMs } of await fc.sample(moment, { seed: SEED, numRuns: KILLS - 1 })) {
      await engine.crash();
      const starting = engine.start();
      if (whileStarting) starting.catch(() => undefined);
      else await starting;
      await Bun.sleep(whileStarting ? afterMs / 4 : afterMs);
    }
    await engine.restart();
    isOver = true;
    await Promise.all(loops);

    const checked = [];
    for (const workload of workloads) checked.push(await workload.verify());
    expect(engine.logs.filter(({ level }) => level === "error")).toEqual([]);
    if (process.env.SOAK_KILLS) console.log(`${KILLS} kills, seed ${SEED}: ${checked.join(", ")}`);
  },
  120_000 + KILLS * 5000,
);
