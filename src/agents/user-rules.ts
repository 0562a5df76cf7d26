import { statSync } from "node:fs";
import { Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import { messageOf } from "../platform/errors.ts";
import { readTomlFile } from "../platform/toml-file.ts";
import { firstProblem } from "../platform/validate.ts";
import type { Agent } from "./adapter.ts";
import { NO_RULES } from "./screen/rules.ts";
import { Allowance, UserPattern } from "./screen/user-patterns.ts";

const MAX_FILE_BYTES = 256 * 1024;

const Words = Type.Optional(Type.Array(Type.String({ minLength: 1, maxLength: 1000 }), { maxItems: 100 }));
const Entry = Type.Object(
  {
    name: Type.String({ title: "letters, digits, - and _", pattern: "^[\\w-]{1,64}$" }),
    programs: Words,
    input: Words,
    working: Words,
    working_title: Words,
    questions: Words,
    buttons: Words,
  },
  { additionalProperties: false },
);
const RulesFile = Type.Object(
  { agent: Type.Optional(Type.Array(Entry, { maxItems: 100 })) },
  { additionalProperties: false },
);

/** The known agents with a rules file applied: an entry adds to the agent of its name, or is a new one. Throws the cause. */
export function withUserRules(known: readonly Agent[], path: string, onSpent: (problem: string) => void): Agent[] {
  const allowance = new Allowance(onSpent);
  const agents = new Map(known.map((agent) => [agent.name, agent]));
  for (const entry of readEntries(path)) {
    const name = entry.name.toLowerCase();
    const base = agents.get(name) ?? { name, programs: entry.programs ? [] : [entry.name], rules: NO_RULES };
    const patterns = (key: "input" | "working" | "working_title" | "questions", flags: string): UserPattern[] =>
      (entry[key] ?? []).map((source) => {
        const label = `${entry.name}: ${key} ${JSON.stringify(source)}`;
        try {
          return new UserPattern(source, flags, label, allowance);
        } catch (error) {
          throw new Error(`${label}: ${messageOf(error)}`);
        }
      });
    const { rules } = base;
    agents.set(name, {
      ...base,
      programs: [...base.programs, ...(entry.programs ?? [])],
      rules: {
        ...rules,
        allowance,
        input: [...rules.input, ...patterns("input", "imu")],
        working: [...rules.working, ...patterns("working", "imu")],
        workingTitle: [...rules.workingTitle, ...patterns("working_title", "iu")],
        questions: [...rules.questions, ...patterns("questions", "iu")],
        buttons: [...rules.buttons, ...(entry.buttons ?? [])],
      },
    });
  }
  return [...agents.values()];
}

function readEntries(path: string): (typeof Entry.static)[] {
  if (statSync(path).size > MAX_FILE_BYTES) throw new Error("it is over 256 KiB");
  const table: unknown = readTomlFile(path);
  if (!Value.Check(RulesFile, table)) throw new Error(firstProblem(RulesFile, table, "the file"));
  return table.agent ?? [];
}
