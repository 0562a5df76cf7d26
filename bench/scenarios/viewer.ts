import { colouredLog, LOG_MB } from "../outputs.ts";
import type { Scenario } from "../scenario.ts";
import { Engine } from "../subjects/engine.ts";
import { raceToViewer } from "../throughput.ts";

const ROUNDS = 9;

export const scenario: Scenario = {
  title: `a ${LOG_MB} MB coloured log to a WebSocket viewer, every byte compared, median of ${ROUNDS}`,
  async run(rig) {
    const { path, lines } = colouredLog(rig);
    const race = { rig, engine: await Engine.start(rig), path, rounds: ROUNDS, target: { atLeast: 1.1 } };
    return raceToViewer(race, Buffer.from(`${lines.join("\r\n")}\r\n`));
  },
};
