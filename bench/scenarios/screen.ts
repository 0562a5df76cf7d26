import { colouredLog, LOG_MB } from "../outputs.ts";
import { ROWS } from "../rig.ts";
import type { Scenario } from "../scenario.ts";
import { Engine } from "../subjects/engine.ts";
import { raceToScreen } from "../throughput.ts";

const ROUNDS = 7;
const SCROLLBACK_LINES = 1000;

export const scenario: Scenario = {
  title: `a ${LOG_MB} MB coloured log to a correct screen and ${SCROLLBACK_LINES} lines of scrollback, median of ${ROUNDS}`,
  async run(rig) {
    const { path, lines } = colouredLog(rig);
    const race = { rig, engine: await Engine.start(rig), path, rounds: ROUNDS, target: { atLeast: 4 } };
    return raceToScreen(race, [...lines.slice(1 - ROWS - SCROLLBACK_LINES).map((line) => Bun.stripANSI(line)), ""]);
  },
};
