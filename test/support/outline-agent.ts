import { readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { program, type TestEngine } from "./engine.ts";

/** Starts ./programs/agent.ts under the name of an agent, as if typed into a shell, and waits until it is ready. */
export async function startOutlineAgent(engine: TestEngine, { flags = [], as = "claude", ...spec } = {}) {
  const dir = join(engine.home, crypto.randomUUID());
  const file = join(dir, "record");
  const [bun, script] = program("agent");
  await mkdir(dir);
  symlinkSync(script, join(dir, as));
  const id = await engine.api.start({
    command: [bun, join(dir, as), file, ...flags.map((flag) => `--${flag}`)],
    ...spec,
  });
  await engine.api.screenShows(id, "for shortcuts");
  const agent = {
    id,
    /** The messages that it took, as `{ message }`, and the options that were chosen, as `{ chose, about }`. */
    events: () =>
      readFileSync(file, "utf8")
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
    chosen: () => agent.events().flatMap(({ chose }) => chose ?? []),
    /** Has it act on a message by itself, with nothing typed. An empty one ends its turn or its dialog. */
    act(message: string) {
      writeFileSync(`${file}.draft`, message);
      renameSync(`${file}.draft`, `${file}.next`);
    },
    /** Has it open a permission dialog, and gives the Inbox's item. */
    async ask(command: string) {
      agent.act(`ask ${command}`);
      return engine.api.question(id, ({ detail }) => detail.startsWith(command.split("\n")[0]));
    },
  };
  return agent;
}
