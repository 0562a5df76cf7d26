import { readFileSync } from "node:fs";
import { repaints } from "../outputs.ts";
import type { Scenario } from "../scenario.ts";
import { Engine } from "../subjects/engine.ts";
import { raceToScreen, raceToViewer } from "../throughput.ts";

const FRAMES = 4000;
const ROUNDS = 5;

export const scenario: Scenario = {
  title: `${FRAMES} repaints of the whole screen, of which nothing can be skipped, median of ${ROUNDS}`,
  async run(rig) {
    const { path, lastScreen } = repaints(rig, FRAMES);
    const race = { rig, engine: await Engine.start(rig), path, rounds: ROUNDS };
    return [...(await raceToViewer(race, readFileSync(path))), ...(await raceToScreen(race, lastScreen))];
  },
};
