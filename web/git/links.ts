import type { SessionSummary } from "../../src/sessions/model.ts";

export type ChangesQuery = { repo?: string; session?: string; tab?: string; file?: string; in?: string };

export function queryText(fields: Record<string, string | undefined>): string {
  return String(new URLSearchParams(Object.entries(fields).flatMap(([name, value]) => (value ? [[name, value]] : []))));
}

export function changesPath(query: ChangesQuery): string {
  return `/git/changes?${queryText(query)}`;
}

export function changesOfSession({ id, cwd, worktree }: SessionSummary): string {
  return changesPath({ repo: worktree?.path ?? cwd, session: id });
}
