// Records labelled screens of the real agent CLIs, one JSON Lines file for each CLI.
//
//   bun scripts/record-screens/main.ts <output directory> [pattern for "<cli>/<scenario>"]
//
// The pattern "/second-" picks the second set, whose scenarios are in second/.
//
// It needs the built engine and the CLIs that `scripts/test --agents` installs. A scenario that is recorded again
// replaces its own states and leaves the rest. Labels come from the scenarios, never from the engine, so read each
// screen as it is printed and check that it shows what its label says.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { opencode } from "./opencode.ts";
import { SECOND_SET } from "./second/index.ts";
import { play, type State } from "./take.ts";

const [directory, pattern = ""] = process.argv.slice(2);
if (!directory) {
  console.error('Usage: bun scripts/record-screens/main.ts <output directory> [pattern for "<cli>/<scenario>"]');
  process.exit(2);
}
mkdirSync(directory, { recursive: true });

function save(file: string, scenario: string, states: State[]) {
  const before: State[] = existsSync(file) ? Bun.JSONL.parse(readFileSync(file, "utf8")) : [];
  const all = [...before.filter(({ name }) => !name.startsWith(`${scenario}/`)), ...states];
  all.sort((a, b) => a.name.localeCompare(b.name, "en"));
  writeFileSync(file, all.map((state) => `${JSON.stringify(state)}\n`).join(""));
}

for (const cli of [claude, codex, opencode, ...SECOND_SET]) {
  for (const [name, scenario] of Object.entries(cli.scenarios)) {
    if (!new RegExp(pattern).test(`${cli.name}/${name}`)) continue;
    try {
      save(join(directory, `${cli.name}.jsonl`), name, await play(cli, name, scenario));
    } catch (error) {
      console.log(`FAILED ${cli.name}/${name}: ${error.message}`);
      process.exitCode = 1;
    }
  }
}
