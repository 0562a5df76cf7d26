import { $ } from "bun";
import { type Link, READY } from "../link.ts";
import { colouredLog, LOG_MB } from "../outputs.ts";
import { interleave, median } from "../rounds.ts";
import type { Scenario } from "../scenario.ts";
import { openBarePty } from "../subjects/bare-pty.ts";
import { Engine } from "../subjects/engine.ts";
import { Ttyd } from "../subjects/ttyd.ts";

const ROUNDS = 9;

export const scenario: Scenario = {
  title: `a ${LOG_MB} MB coloured log to a WebSocket viewer, every byte compared, median of ${ROUNDS}`,
  async run(rig) {
    const { path, lines } = colouredLog(rig);
    const expected = Buffer.from(`${lines.join("\r\n")}\r\n`);
    const script = `stty -echo; printf ${READY}; read go; cat ${$.escape(path)}; read end`;
    const ttyd = await Ttyd.start(rig, script);
    const engine = await Engine.start(rig);
    const speed = async (opening: Promise<Link>): Promise<number> => {
      await using link = await opening;
      return LOG_MB / ((await link.time("\r", expected)) / 1000);
    };
    const speeds = await interleave(ROUNDS, {
      engine: () => speed(engine.open(script)),
      ttyd: () => speed(ttyd.open()),
      bare: () => speed(openBarePty(rig, script)),
    });
    const [ours, theirs] = [median(speeds.engine), median(speeds.ttyd)];
    return [
      { label: "vogt-engine", value: ours, unit: "MB/s" },
      { label: "ttyd", value: theirs, unit: "MB/s" },
      { label: "a bare PTY, with no server", value: median(speeds.bare), unit: "MB/s" },
      {
        label: "speed against ttyd",
        value: ours / theirs,
        unit: "x",
        target: { atLeast: 0.8 },
        goal: { atLeast: 1.1 },
      },
    ];
  },
};
