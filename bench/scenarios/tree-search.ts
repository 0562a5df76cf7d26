import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ECHO_SCRIPT } from "../link.ts";
import { median, percentile } from "../rounds.ts";
import type { Figure, Scenario } from "../scenario.ts";
import { Engine } from "../subjects/engine.ts";

const DIRECTORIES = 1000;
const FILES_IN_EACH = 100;
const PHASE_MS = 4000;

/** Each must walk the whole tree. Every name matches, which is the most work for the engine. */
const SEARCHES = {
  contents: { path: "/api/search?q=value_999_99", results: 1 },
  names: { path: "/api/search/files?q=file", results: 100 },
};

function plantTree(root: string): void {
  for (let directory = 0; directory < DIRECTORIES; directory++) {
    const path = join(root, `package-${directory % 20}/module-${directory}`);
    mkdirSync(path, { recursive: true });
    for (let file = 0; file < FILES_IN_EACH; file++) {
      writeFileSync(join(path, `file-${file}.ts`), `${"// filler\n".repeat(50)}let value_${directory}_${file};\n`);
    }
  }
}

async function timesOf(work: () => Promise<unknown>): Promise<number[]> {
  const times: number[] = [];
  const end = performance.now() + PHASE_MS;
  for (let startedAt = performance.now(); startedAt < end; startedAt = performance.now()) {
    await work();
    times.push(performance.now() - startedAt);
  }
  return times;
}

export const scenario: Scenario = {
  title: "a key's round trip, while a tree of 100,000 files is searched again and again",
  async run(rig) {
    const engine = await Engine.start(rig);
    plantTree(join(rig.dir, "Working"));
    await using typist = await engine.open(ECHO_SCRIPT);
    const type = async (name: string): Promise<Figure[]> => {
      const keys = await timesOf(() => typist.timeKey());
      return [
        { label: `${name}: key, median`, value: median(keys), unit: "ms" },
        { label: `${name}: key, 99th percentile`, value: percentile(keys, 99), unit: "ms", target: { atMost: 10 } },
        { label: `${name}: key, slowest`, value: percentile(keys, 100), unit: "ms" },
      ];
    };
    const figures = await type("no search");
    for (const [name, { path, results }] of Object.entries(SEARCHES)) {
      const search = async (): Promise<void> => {
        const { length } = await engine.call<unknown[]>("GET", path);
        if (length !== results) throw new Error(`${path} found ${length}, not ${results}`);
      };
      const [keys, searches] = await Promise.all([type(name), timesOf(search)]);
      figures.push(...keys, { label: `${name}: one search, median`, value: median(searches), unit: "ms" });
    }
    return figures;
  },
};
