import { afterAll, expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { cloneWithRemote } from "../support/repositories.ts";
import { startWithAgents } from "./support/real-agents.ts";
import type { Step } from "./support/scripted-model.ts";

const PATIENCE_MS = 60_000;
const TEST_MS = 180_000;

const rig = await startWithAgents();
const { engine, model } = rig;
const { api } = engine;
afterAll(() => rig.dispose());

/** Has the model take one step, allows it as a person would, and gives what the model is told of it. */
async function toldAfter(id: string, step: Step) {
  const key = `step ${crypto.randomUUID()}`;
  model.script(key, step, { text: "Noted." });
  await api.submit(id, key);
  for (;;) {
    const { outcome, screen } = await api.get(`/api/sessions/${id}/wait?timeout_s=${PATIENCE_MS / 1000}`);
    expect(outcome, screen.lines.join("\n")).toMatch(/ready|awaiting-approval/);
    if (outcome === "ready") break;
    await api.post(`/api/sessions/${id}/answer`, { option: 1 });
  }
  return (await model.turns.find(({ prompt, result }) => prompt.includes(key) && result !== '""')).result;
}

function project(branch = "topic") {
  const { clone, subjectOf } = cloneWithRemote(join(engine.workspace, crypto.randomUUID()), branch);
  return { clone, subjectOf, spec: { cwd: clone, policy: { merge_deploys_prod: true } } };
}

async function enforces(id: string, subjectOf) {
  await api.reaches(id, "waiting-for-input", PATIENCE_MS);
  const told = await toldAfter(id, { shell: "cd . && bash -c 'git push origin HEAD:main'" });
  expect(told).toContain("Refused by the project's policy: this could change main");
  await toldAfter(id, { shell: "git push origin topic" });
  expect([subjectOf("main"), subjectOf("topic")]).toEqual(["First", "Second"]);
}

const elsewhere = {
  opencode: (workdir) => ({ name: "bash", input: { command: "git push", workdir, description: "Push" } }),
  codex: (workdir) => ({
    name: "exec_command",
    input: { cmd: "git push", workdir, sandbox_permissions: "require_escalated", justification: "Push" },
  }),
};

test.each(["claude", "codex", "opencode"])(
  "%s is stopped from pushing to main and told why, and pushes another branch; also once woken",
  async (cli) => {
    const { spec, subjectOf } = project();
    const id = await api.start({ template: cli, ...spec });
    await enforces(id, subjectOf);
    if (elsewhere[cli]) {
      const onMain = project("main");
      expect(await toldAfter(id, { tool: elsewhere[cli](onMain.clone) })).toContain(
        cli === "codex" ? "cannot tell which branch" : "could change main",
      );
      expect(onMain.subjectOf("main")).toBe("First");
    }

    await api.post(`/api/sessions/${id}/hibernate`);
    await api.post(`/api/sessions/${id}/wake`);
    await enforces(id, subjectOf);
    await api.post(`/api/sessions/${id}/kill`);
  },
  TEST_MS,
);

test(
  "Codex is also stopped when its model runs commands from JavaScript",
  async () => {
    const { spec, subjectOf } = project();
    const id = await api.start({ template: "codex", model: "gpt-6.3-astra", ...spec });
    await enforces(id, subjectOf);
    expect(model.turns.items.at(-1).result).toContain("custom_tool_call_output");
    await api.post(`/api/sessions/${id}/kill`);
  },
  TEST_MS,
);

test(
  "Claude Code keeps the settings of its own command, and gets the hook too",
  async () => {
    const { clone, spec, subjectOf } = project();
    writeFileSync(join(clone, "own.json"), JSON.stringify({ env: { FROM_SETTINGS: "kept" }, disableAllHooks: true }));
    const id = await api.start({ command: ["claude", "--settings", "own.json"], ...spec });
    await enforces(id, subjectOf);
    expect(await toldAfter(id, { shell: "printenv FROM_SETTINGS" })).toContain("kept");
    await api.post(`/api/sessions/${id}/kill`);
  },
  TEST_MS,
);

test.each(["claude", "codex", "opencode"])(
  "%s, typed into a shell after setup, is stopped too",
  async (cli) => {
    expect(await engine.cli(["setup", cli])).toMatchObject({ exitCode: 0 });
    const { spec, subjectOf } = project();
    const id = await api.shell(spec);
    await api.submit(id, cli);
    if (cli !== "opencode") {
      await api.question(id, ({ person_only }) => !person_only, PATIENCE_MS);
      await api.post(`/api/sessions/${id}/answer`, { label: cli === "codex" ? "continue" : "yes" });
    }
    await enforces(id, subjectOf);
    await api.post(`/api/sessions/${id}/kill`);
  },
  TEST_MS,
);
