import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { $ } from "bun";
import { colouredLog, LOG_MB } from "../outputs.ts";
import { patiently, ROWS } from "../rig.ts";
import { interleave, median } from "../rounds.ts";
import type { Scenario } from "../scenario.ts";
import { Engine } from "../subjects/engine.ts";
import { Tmux } from "../subjects/tmux.ts";

const ROUNDS = 7;
const SCROLLBACK_LINES = 1000;
/** The last bytes may still be in the PTY when `cat` ends, so the first read can be early. */
const MAX_READS = 200;

export const scenario: Scenario = {
  title: `a ${LOG_MB} MB coloured log to a correct screen and ${SCROLLBACK_LINES} lines of scrollback, median of ${ROUNDS}`,
  async run(rig) {
    const { path, lines } = colouredLog(rig);
    const expected = [...lines.slice(1 - ROWS - SCROLLBACK_LINES).map((line) => Bun.stripANSI(line)), ""];
    // Named pipes start and stop the clock in the same way for both.
    const [go, done] = [join(rig.dir, "go"), join(rig.dir, "done")];
    await $`mkfifo ${go} ${done}`;
    const script = `read go <${$.escape(go)}; cat ${$.escape(path)}; echo >${$.escape(done)}; read end`;

    const speed = async (subject: Engine | Tmux): Promise<number> => {
      const id = await subject.run(script);
      await patiently("the program to start", writeFile(go, "\n"));
      const startedAt = performance.now();
      await patiently("the log to be printed", readFile(done));
      for (let reads = 1; !Bun.deepEquals(await subject.lines(id, SCROLLBACK_LINES), expected); reads++) {
        if (reads === MAX_READS) throw new Error(`${subject.constructor.name} shows the wrong screen`);
      }
      const seconds = (performance.now() - startedAt) / 1000;
      await subject.remove(id);
      return LOG_MB / seconds;
    };
    const tmux = await Tmux.start(rig);
    const engine = await Engine.start(rig);
    const speeds = await interleave(ROUNDS, { engine: () => speed(engine), tmux: () => speed(tmux) });
    const [ours, theirs] = [median(speeds.engine), median(speeds.tmux)];
    return [
      { label: "vogt-engine", value: ours, unit: "MB/s" },
      { label: "tmux", value: theirs, unit: "MB/s" },
      { label: "speed against tmux", value: ours / theirs, unit: "x", target: { atLeast: 3 }, goal: { atLeast: 4 } },
    ];
  },
};
