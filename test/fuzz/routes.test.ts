import { expect, test } from "bun:test";
import { join } from "node:path";
import { repositoryWith } from "../support/repositories.ts";
import { startFenced } from "./support/fenced-engine.ts";
import { fuzzRound } from "./support/rounds.ts";
import { jsonOf, PATIENCE_MS, SCALE } from "./support/values.ts";

test(
  "no bad request gets a 500 or goes unanswered, on any route or MCP tool",
  async () => {
    await using fenced = await startFenced();
    const { api, workspace } = fenced.engine;
    for (let round = 0; round < SCALE; round++) expect((await fuzzRound(fenced, round)).problems).toEqual([]);

    // What larger runs have found.
    repositoryWith(join(workspace, "found"), { "file.txt": "fuzz\n" });
    expect(await api.get(`/api/git/diff?repo=found&path=${"n".repeat(256)}`)).toMatchObject({ current: "" });
    const deep = jsonOf({ name: "deep", prompt: "fuzz", output_schema: "<objects>" });
    expect(await api.refusal("POST", "/api/agent-tasks", deep)).toBe(
      "400 bad request: the body is nested over 128 deep",
    );
    expect(fenced.faults()).toEqual([]);
  },
  PATIENCE_MS,
);
