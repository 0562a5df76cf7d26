import type { JSX } from "@solidjs/web";
import { For } from "solid-js";
import type { Scope } from "../../src/platform/access.ts";
import { type Choice, ChoiceField } from "../ui/choice-field.tsx";
import { Badge } from "../ui/status.tsx";

const SHELL = "Uses every session. This is a shell on the machine.";

const SCOPES: Record<Scope, Omit<Choice, "value">> = {
  writeback: { label: "Writeback", hint: "Sees the list of sessions." },
  read: { label: "Read-only", hint: "Sees the list of sessions, but no terminal." },
  "work.write": { label: "Write", hint: SHELL },
  "project.write": { label: "Project write", hint: SHELL },
  admin: { label: "Admin", hint: "Also accounts, everyone's tokens and the audit log." },
};

/** The other two add nothing without a core, so they are offered only where they are held already. */
const USUAL: Scope[] = ["read", "work.write", "admin"];

/** The one of `held` that gives the most. */
export function strongest(held: readonly string[]): Scope | undefined {
  return (Object.keys(SCOPES) as Scope[]).findLast((scope) => held.includes(scope));
}

/** What the holder of `held` may put on a token. */
export function grantable(held: readonly string[]): Scope[] {
  if (held.includes("admin")) return USUAL;
  return [...(held as Scope[]), ...(strongest(held) === "writeback" ? [] : (["read"] as const))];
}

/** Each scope includes those before it, so one is enough. The field's name is "scope". */
export function ScopeField(props: { offered?: Scope[]; initial: Scope }): JSX.Element {
  const choices = (): Choice[] =>
    Object.entries(SCOPES)
      .filter(([scope]) => scope === props.initial || (props.offered ?? USUAL).includes(scope as Scope))
      .map(([value, described]) => ({ value, ...described }));
  return <ChoiceField label="Access" name="scope" choices={choices()} initial={props.initial} />;
}

export function ScopeBadges(props: { scopes: readonly string[] }): JSX.Element {
  return (
    <For each={props.scopes}>
      {(scope) => (
        <Badge tone={scope === "admin" ? "accent" : "neutral"}>{SCOPES[scope as Scope]?.label ?? scope}</Badge>
      )}
    </For>
  );
}
