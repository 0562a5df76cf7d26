// A second set of screens, which shares no prompt, command or terminal size with the first.
import { claude } from "../claude.ts";
import { codex } from "../codex.ts";
import { opencode } from "../opencode.ts";
import type { Cli } from "../take.ts";
import { claudeScenarios } from "./claude.ts";
import { codexScenarios } from "./codex.ts";
import { opencodeScenarios } from "./opencode.ts";

const second = (cli: Cli, scenarios: Cli["scenarios"]): Cli => ({
  ...cli,
  scenarios: Object.fromEntries(Object.entries(scenarios).map(([name, scenario]) => [`second-${name}`, scenario])),
});

export const SECOND_SET = [
  second(claude, claudeScenarios),
  second(codex, codexScenarios),
  second(opencode, opencodeScenarios),
];
