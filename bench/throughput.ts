import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { $ } from "bun";
import { type Link, READY } from "./link.ts";
import { patiently, type Rig, ROWS } from "./rig.ts";
import { interleave, median } from "./rounds.ts";
import type { Bound, Figure } from "./scenario.ts";
import { openBarePty } from "./subjects/bare-pty.ts";
import type { Engine } from "./subjects/engine.ts";
import { Tmux } from "./subjects/tmux.ts";
import { Ttyd } from "./subjects/ttyd.ts";

/** The last bytes may still be in the PTY when `cat` ends, so the first read can be early. */
const MAX_READS = 200;

export type Race = { rig: Rig; engine: Engine; path: string; rounds: number; target?: Bound };

/** Prints a file to a viewer, who must get exactly `expected`. */
export async function raceToViewer({ rig, engine, path, rounds, target }: Race, expected: Buffer): Promise<Figure[]> {
  const script = `stty -echo; printf ${READY}; read go; cat ${$.escape(path)}; read end`;
  const ttyd = await Ttyd.start(rig, script);
  const speed = async (opening: Promise<Link>): Promise<number> => {
    await using link = await opening;
    return Bun.file(path).size / 1000 / (await link.time("\r", expected));
  };
  const speeds = await interleave(rounds, {
    engine: () => speed(engine.open(script)),
    ttyd: () => speed(ttyd.open()),
    bare: () => speed(openBarePty(rig, script)),
  });
  const [ours, theirs] = [median(speeds.engine), median(speeds.ttyd)];
  return [
    { label: "vogt-engine, to a viewer", value: ours, unit: "MB/s" },
    { label: "ttyd", value: theirs, unit: "MB/s" },
    { label: "a bare PTY, with no server", value: median(speeds.bare), unit: "MB/s" },
    { label: "speed against ttyd", value: ours / theirs, unit: "x", target },
  ];
}

/** Prints a file until the scrollback's end and the screen read as `expected`. */
export async function raceToScreen({ rig, engine, path, rounds, target }: Race, expected: string[]): Promise<Figure[]> {
  // Named pipes start and stop the clock in the same way for both.
  const [go, done] = [join(rig.dir, "go"), join(rig.dir, "done")];
  await $`mkfifo ${go} ${done}`;
  const script = `read go <${$.escape(go)}; cat ${$.escape(path)}; echo >${$.escape(done)}; read end`;

  const speed = async (subject: Engine | Tmux): Promise<number> => {
    const id = await subject.run(script);
    await patiently("the program to start", writeFile(go, "\n"));
    const startedAt = performance.now();
    await patiently("the file to be printed", readFile(done));
    for (let reads = 1; !Bun.deepEquals(await subject.lines(id, expected.length - ROWS), expected); reads++) {
      if (reads === MAX_READS) throw new Error(`${subject.constructor.name} shows the wrong screen`);
    }
    const elapsedMs = performance.now() - startedAt;
    await subject.remove(id);
    return Bun.file(path).size / 1000 / elapsedMs;
  };
  const tmux = await Tmux.start(rig);
  const speeds = await interleave(rounds, { engine: () => speed(engine), tmux: () => speed(tmux) });
  const [ours, theirs] = [median(speeds.engine), median(speeds.tmux)];
  return [
    { label: "vogt-engine, to a screen", value: ours, unit: "MB/s" },
    { label: "tmux", value: theirs, unit: "MB/s" },
    { label: "speed against tmux", value: ours / theirs, unit: "x", target },
  ];
}
