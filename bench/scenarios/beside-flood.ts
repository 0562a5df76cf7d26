import { $ } from "bun";
import { ECHO_SCRIPT } from "../link.ts";
import { colouredLog, repaints } from "../outputs.ts";
import { Rig } from "../rig.ts";
import { percentile } from "../rounds.ts";
import type { Figure, Scenario } from "../scenario.ts";
import { Engine } from "../subjects/engine.ts";

/** Long enough for some thousands of keys, and several of the engine's checkpoints. */
const FLOOD_MS = 30_000;
const REQUEST_GAP_MS = 5;

async function repeat(sample: () => Promise<number>): Promise<number[]> {
  const times: number[] = [];
  for (const end = performance.now() + FLOOD_MS; performance.now() < end; ) times.push(await sample());
  return times;
}

/** A request does not pass through the host, so it shows the engine's own pauses. */
async function timeRequest(engine: Engine): Promise<number> {
  await Bun.sleep(REQUEST_GAP_MS);
  const startedAt = performance.now();
  await engine.call("GET", "/healthz");
  return performance.now() - startedAt;
}

export const scenario: Scenario = {
  title: `a key's round trip and a request, while another session floods for ${FLOOD_MS / 1000} s`,
  async run(rig) {
    const figures: Figure[] = [];
    const floods = { "coloured log": colouredLog(rig).path, repaints: repaints(rig).path };
    // The client's own garbage would be collected while it times keys.
    Bun.gc(true);
    for (const [name, path] of Object.entries(floods)) {
      // An engine that had the other flood would now be indexing it.
      await using apart = new Rig();
      const engine = await Engine.start(apart);
      await using typist = await engine.open(ECHO_SCRIPT);
      const flood = await engine.run(`while cat ${$.escape(path)}; do :; done`);
      const [keys, requests] = await Promise.all([repeat(() => typist.timeKey()), repeat(() => timeRequest(engine))]);
      await engine.remove(flood);
      figures.push(
        { label: `${name}: key, median`, value: percentile(keys, 50), unit: "ms" },
        { label: `${name}: key, 99th percentile`, value: percentile(keys, 99), unit: "ms", target: { atMost: 10 } },
        { label: `${name}: request, 99th percentile`, value: percentile(requests, 99), unit: "ms" },
        { label: `${name}: request, slowest`, value: percentile(requests, 100), unit: "ms" },
      );
    }
    return figures;
  },
};
