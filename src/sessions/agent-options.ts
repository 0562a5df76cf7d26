import type { Adapter, PermissionMode } from "../agents/adapter.ts";
import { adapterIn, isConversationId, programName } from "../agents/adapters.ts";
import { Refusal } from "../platform/errors.ts";
import type { SessionSpec } from "./model.ts";

const OPTION_VALUE = /^[\w./:][\w./:@[\]-]{0,199}$/;

type Options = Pick<SessionSpec, "model" | "effort" | "resume"> & { permission_mode?: PermissionMode };

/** Refuses what the command cannot honour: a session that ignored `model` would be wrong with no symptom. */
export function vetOptions(spec: SessionSpec, command: string[]): Options {
  const asked = optionsIn(spec);
  const adapter = adapterIn(command)?.adapter;
  const [option] = Object.entries(asked).find(([, value]) => value !== undefined) ?? [];
  if (adapter) flagsFor(adapter, asked);
  else if (option)
    throw new Refusal("bad-request", `${option} is for an agent CLI, and ${programName(command[0] ?? "")} is not one`);
  return asked;
}

function optionsIn(spec: SessionSpec): Options {
  const [model, effort, resume] = [spec.model, spec.effort, spec.resume].map((value) => value?.trim() || undefined);
  for (const [field, value] of Object.entries({ model, effort, resume })) {
    if (value?.startsWith("-"))
      throw new Refusal("bad-request", `${field} starts with a dash, so it would be taken for a flag`);
    if (value === undefined || (field === "resume" ? isConversationId(value) : OPTION_VALUE.test(value))) continue;
    const allowed = field === "resume" ? "128 letters, digits and . _ -" : "200 letters, digits and . _ - / : @ [ ]";
    throw new Refusal("bad-request", `${field} may hold up to ${allowed}`);
  }
  return {
    model,
    effort,
    resume,
    permission_mode: spec.permission_mode === "default" ? undefined : spec.permission_mode,
  };
}

export function flagsFor(
  adapter: Adapter,
  { model, effort, resume, permission_mode }: Options,
): { first?: string[]; last: string[] } {
  const lacking = (what: string): never => {
    throw new Refusal("bad-request", `${adapter.name} has no ${what}`);
  };
  const resuming = resume ? adapter.resume(resume) : {};
  const last = [
    model ? adapter.model(model) : [],
    effort ? (adapter.effort?.(effort) ?? lacking("effort control")) : [],
    resuming.last ?? [],
    permission_mode ? (adapter.postures[permission_mode] ?? lacking(`permission_mode ${permission_mode}`)) : [],
  ];
  return { first: resuming.first, last: last.flat() };
}

/** Whether the session would run an agent with its permission checks off. */
export function bypasses(spec: SessionSpec, command: string[] | null): boolean {
  return (
    spec.permission_mode === "bypass" ||
    (adapterIn(command ?? [])?.adapter.bypass.test(command?.join(" ") ?? "") ?? false)
  );
}
