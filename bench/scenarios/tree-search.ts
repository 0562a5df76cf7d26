import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ECHO_SCRIPT } from "../link.ts";
import { median, percentile } from "../rounds.ts";
import type { Scenario } from "../scenario.ts";
import { Engine } from "../subjects/engine.ts";

const DIRECTORIES = 1000;
const FILES_IN_EACH = 100;
const ROUNDS = 10;
const QUIET_MS = 400;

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

export const scenario: Scenario = {
  title: `a key's round trip while a tree of 100,000 files is searched, ${ROUNDS} times in turn`,
  async run(rig) {
    const engine = await Engine.start(rig);
    plantTree(join(rig.dir, "Working"));
    await using typist = await engine.open(ECHO_SCRIPT);
    const search = async ({ path, results }: { path: string; results: number }): Promise<void> => {
      const { length } = await engine.call<unknown[]>("GET", path);
      if (length !== results) throw new Error(`${path} found ${length}, not ${results}`);
    };
    const phases = Object.entries({
      "no search": () => Bun.sleep(QUIET_MS),
      contents: () => search(SEARCHES.contents),
      names: () => search(SEARCHES.names),
    }).map(([name, work]) => ({ name, work, keys: [] as number[], took: [] as number[] }));
    for (let round = 0; round < ROUNDS; round++) {
      for (const { work, keys, took } of phases) {
        const startedAt = performance.now();
        keys.push(...(await typist.timeKeysDuring(work())));
        took.push(performance.now() - startedAt);
      }
    }
    return phases.flatMap(({ name, keys, took }) => [
      { label: `${name}: key, median`, value: median(keys), unit: "ms" },
      { label: `${name}: key, 99th percentile`, value: percentile(keys, 99), unit: "ms", target: { atMost: 10 } },
      ...(name in SEARCHES ? [{ label: `${name}: one search, median`, value: median(took), unit: "ms" }] : []),
    ]);
  },
};
