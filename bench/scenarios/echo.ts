import { ECHO_SCRIPT } from "../link.ts";
import { interleave, median } from "../rounds.ts";
import type { Scenario } from "../scenario.ts";
import { Engine } from "../subjects/engine.ts";
import { Ttyd } from "../subjects/ttyd.ts";

const ROUNDS = 1000;

export const scenario: Scenario = {
  title: `a key's round trip over WebSocket, median of ${ROUNDS}`,
  async run(rig) {
    await using ttyd = await (await Ttyd.start(rig, ECHO_SCRIPT)).open();
    await using engine = await (await Engine.start(rig)).open(ECHO_SCRIPT);
    const times = await interleave(ROUNDS, { engine: () => engine.timeKey(), ttyd: () => ttyd.timeKey() });
    const [ours, theirs] = [median(times.engine), median(times.ttyd)];
    return [
      { label: "vogt-engine", value: ours, unit: "ms" },
      { label: "ttyd", value: theirs, unit: "ms" },
      { label: "time against ttyd", value: ours / theirs, unit: "x", target: { atMost: 2 }, goal: { atMost: 1.25 } },
    ];
  },
};
