import { basename } from "node:path";
import type { Adapter } from "./adapter.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { klaudia } from "./klaudia.ts";
import { opencode } from "./opencode.ts";

export const ADAPTERS: readonly Adapter[] = [claude, codex, opencode, klaudia];

const RUNS_ITS_ARGUMENTS = /^(env|nice|npx|bunx)$/;
const RUNS_AFTER_DASHES = /^(run|exec|x|sudo|env|nice)$/;

export function adapterNamed(name: string | null | undefined): Adapter | undefined {
  return ADAPTERS.find((adapter) => adapter.name === name);
}

export function programName(path: string): string {
  return basename(path).replace(/\.(exe|[cm]?js|py|sh)$/, "");
}

/** The agent that a command starts, bare or wrapped as in `helper run -- claude`, and where in the command it is. */
export function adapterIn(command: string[]): { adapter: Adapter; at: number } | undefined {
  const wrapped = RUNS_ITS_ARGUMENTS.test(programName(command[0] ?? ""));
  const afterWrapper = wrapped ? command.findIndex((word, at) => at > 0 && !/^-|=/.test(word)) : 0;
  const dashes = command.indexOf("--");
  // After `git diff --`, the same word is a file.
  const runsWhatFollows = command.slice(0, Math.max(0, dashes)).some((word) => RUNS_AFTER_DASHES.test(basename(word)));
  for (const at of runsWhatFollows ? [afterWrapper, dashes + 1] : [afterWrapper]) {
    const adapter = ADAPTERS.find(({ programs }) => programs.includes(programName(command[at] ?? "")));
    if (adapter) return { adapter, at };
  }
  return undefined;
}

/** These become arguments, so a leading dash would make one a flag. */
export function isConversationId(id: string): boolean {
  return /^[\w.][\w.-]{0,127}$/.test(id);
}

/** Given again, these would repeat the first task or contradict the wake's own `resume`. */
export function withoutFirstRunArguments(command: string[]): string[] {
  const found = adapterIn(command);
  if (!found) return command;
  const { switches, firstRunFlags, firstRunWords } = found.adapter.arguments;
  const own = command.slice(found.at + 1);
  const takesValue = (word = ""): boolean => /^-[^=]*$/.test(word) && !switches.test(word);
  const kept = own.filter((word, at) => {
    if (word.startsWith("-")) return !firstRunFlags.test(word.split("=", 1)[0] ?? "");
    if (takesValue(own[at - 1])) return !firstRunFlags.test(own[at - 1] ?? "");
    // In the middle, it may be a further value of a flag that takes several.
    const isAlone = at === own.length - 1 || !own.slice(0, at).some(takesValue);
    return !(firstRunWords && isAlone);
  });
  return [...command.slice(0, found.at + 1), ...kept];
}
