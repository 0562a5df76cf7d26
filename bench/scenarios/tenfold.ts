import { $ } from "bun";
import { plantLog } from "../archive.ts";
import { READY } from "../link.ts";
import { colouredLog } from "../outputs.ts";
import { Rig } from "../rig.ts";
import { interleave, median } from "../rounds.ts";
import type { Figure, Scenario } from "../scenario.ts";
import { Engine } from "../subjects/engine.ts";
import { memoryMb } from "../usage.ts";

const ROUNDS = 3;
const REQUESTS = 9;

type Costs = Record<string, number>;

async function timed(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

async function typically(work: () => Promise<unknown>): Promise<number> {
  return median((await interleave(REQUESTS, { work: () => timed(work) })).work);
}

async function sessions(rig: Rig, scale: number): Promise<Costs> {
  const engine = await Engine.start(rig);
  return {
    starting: await timed(async () => {
      for (let count = 0; count < 100 * scale; count++) await engine.run("exec sh");
    }),
    listing: await typically(() => engine.sessions()),
    "a sweep": await typically(() => engine.call("GET", "/api/sessions/sweep")),
    memory: memoryMb(await engine.pids()),
  };
}

async function history(rig: Rig, scale: number): Promise<Costs> {
  const { lines } = colouredLog(rig, 0.01);
  for (let count = 0; count < 500 * scale; count++) plantLog(rig, lines);
  const engine = await Engine.start(rig);
  // The indexer takes sessions in turn, so this one comes after the rest.
  await engine.run("echo latest");
  return {
    indexing: await timed(() => engine.indexed("latest")),
    listing: await typically(() => engine.call("GET", "/api/history/sessions")),
    "a search": await typically(() => engine.searchHistory("compiled")),
    memory: memoryMb(await engine.pids()),
  };
}

async function output(rig: Rig, scale: number): Promise<Costs> {
  const { path, lines } = colouredLog(rig, 10 * scale);
  const expected = Buffer.from(`${lines.join("\r\n")}\r\n`);
  const engine = await Engine.start(rig);
  await using link = await engine.open(`stty -echo; printf ${READY}; read go; cat ${$.escape(path)}; read end`);
  return { "to a viewer": await link.time("\r", expected), memory: memoryMb(await engine.pids()) };
}

export const scenario: Scenario = {
  title: `the cost of ten times the sessions (1,000), the history (5,000) and the output (100 MB), median of ${ROUNDS}`,
  async run() {
    const figures: Figure[] = [];
    for (const job of [sessions, history, output]) {
      const measure = async (scale: number): Promise<Costs> => {
        await using rig = new Rig();
        return await job(rig, scale);
      };
      const { small, large } = await interleave(ROUNDS, { small: () => measure(1), large: () => measure(10) });
      for (const name of Object.keys(small[0] as Costs)) {
        const cost = (rounds: Costs[]): number => median(rounds.map((costs) => costs[name] as number));
        const value = cost(large) / cost(small);
        figures.push({ label: `${job.name}: ${name}`, value, unit: "x", target: { atMost: 10 } });
      }
    }
    return figures;
  },
};
