// How a session is shown to an agent: as data, and as the fewest words.
import ms from "ms";
import type { Activity, Change, SessionScreen, SessionSummary } from "../sessions/model.ts";

/** Most urgent first. */
export const ATTENTIONS = [
  "approval",
  "blocked",
  "waiting",
  "stalled",
  "running",
  "idle",
  "hibernated",
  "exited",
  "unknown",
] as const;
export type Attention = (typeof ATTENTIONS)[number];

export const DEFAULT_STALL_MINUTES = 10;
const SHORT_ID_CHARS = 8;

/** A session, and whether its screen shows a prompt. */
export type Sighting = { summary: SessionSummary; ready: boolean };

export type Ids = { id: string; engine_session_id: string };

export type SessionRow = Ids & {
  name: string;
  cwd: string;
  template: string | null;
  command: string | null;
  started_at: string;
  stopped_at: string | null;
  activity: Activity;
  alive: boolean;
  exit_code: number | null;
};

export type Digest = {
  id: string;
  name: string;
  activity: Activity;
  attention: Attention;
  ready: boolean;
  turn_started_at: string | null;
  template: string | null;
};

export type Verdict = { attention: Attention; attention_reason: string };

export function idsOf(id: string): Ids {
  return { id, engine_session_id: id };
}

export function rowOf(summary: SessionSummary): SessionRow {
  const { id, name, cwd, template = null, command = null, activity, alive, exit_code } = summary;
  const times = { started_at: summary.created_at, stopped_at: alive ? null : summary.activity_changed_at };
  return { ...idsOf(id), name, cwd, template, command, ...times, activity, alive, exit_code };
}

export function digestOf(sighting: Sighting, { attention }: Verdict = judge(sighting)): Digest {
  const { id, name, activity, turn_started_at = null, template = null } = sighting.summary;
  return { id, name, activity, attention, ready: sighting.ready, turn_started_at, template };
}

export function judge({ summary, ready }: Sighting, stallMinutes: number = DEFAULT_STALL_MINUTES): Verdict {
  const verdict = (attention: Attention, attention_reason: string): Verdict => ({ attention, attention_reason });
  const { activity, alive, exit_code, command } = summary;
  if (activity === "hibernated") return verdict("hibernated", "no process");
  if (!alive) return verdict("exited", activity === "stopped" ? "stopped" : `code ${exit_code}`);
  if (activity === "awaiting-approval") return verdict("approval", "shows a dialog");
  if (ready) return verdict("waiting", "at a prompt");
  if (activity === "running") return verdict("running", `for ${ms(since(summary.activity_changed_at))}`);
  const quietMs = since(summary.activity_changed_at);
  // The default shell is quiet whenever nobody is using it.
  const stalled = command !== undefined && quietMs >= stallMinutes * 60_000;
  return verdict(stalled ? "stalled" : "idle", `quiet for ${ms(quietMs)}`);
}

function since(timestamp: string): number {
  return Math.max(0, Date.now() - Date.parse(timestamp));
}

export function shortId(id: string): string {
  return id.slice(0, SHORT_ID_CHARS);
}

/** Quoted, so that a name cannot pass for a state or for another row. */
export function label({ id, name }: Pick<SessionSummary, "id" | "name">): string {
  return `${shortId(id)} ${JSON.stringify(name)}`;
}

export function digestLine(sighting: Sighting, verdict: Verdict = judge(sighting)): string {
  return `${label(sighting.summary)} ${verdict.attention} (${verdict.attention_reason})`;
}

export function fullLine(sighting: Sighting, verdict?: Verdict): string {
  const { cwd, template, command, created_at } = sighting.summary;
  const fields = JSON.stringify({ cwd, template, command, started_at: created_at });
  return `${digestLine(sighting, verdict)} ${fields}`;
}

export function screenText({ scrollback = [], lines }: SessionScreen): string {
  return [...scrollback, ...lines].join("\n").trimEnd();
}

export function changeLine({ session, kind, summary }: Change): string {
  return `${shortId(session)} ${kind}: ${summary}`;
}

/** The parts that have something to say, one to a line. */
export function joinLines(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n");
}
