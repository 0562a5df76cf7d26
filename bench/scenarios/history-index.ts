import { plantLog } from "../archive.ts";
import { ECHO_SCRIPT } from "../link.ts";
import { colouredLog } from "../outputs.ts";
import { median, percentile } from "../rounds.ts";
import type { Scenario } from "../scenario.ts";
import { Engine } from "../subjects/engine.ts";

const MEGABYTES = 100;
const QUIET_MS = 5000;

export const scenario: Scenario = {
  title: `a key's round trip while a log of ${MEGABYTES} MB is indexed and searched, and afterwards`,
  async run(rig) {
    plantLog(rig, [...colouredLog(rig, MEGABYTES).lines, "finished"]);
    Bun.gc(true);
    const engine = await Engine.start(rig);
    await using typist = await engine.open(ECHO_SCRIPT);
    const startedAt = performance.now();
    const indexing = await typist.timeKeysDuring(engine.indexed("finished"));
    const seconds = (performance.now() - startedAt) / 1000;
    const afterwards = await typist.timeKeysDuring(Bun.sleep(QUIET_MS));
    return [
      ...Object.entries({ indexing, afterwards }).flatMap(([name, keys]) => [
        { label: `${name}: key, median`, value: median(keys), unit: "ms" },
        { label: `${name}: key, 99th percentile`, value: percentile(keys, 99), unit: "ms", target: { atMost: 10 } },
      ]),
      { label: "the whole log is indexed in", value: seconds, unit: "s" },
    ];
  },
};
