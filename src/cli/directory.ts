import { resolve } from "node:path";
import { isInside } from "../platform/workspace.ts";
import type { AuthCheck, PublicConfig } from "../server/status-model.ts";
import type { SessionSpec } from "../sessions/model.ts";
import type { Connection } from "./connection.ts";

/** This process's directory means something only to an engine on the same machine. */
export async function directory(
  engine: Connection,
  { cwd, template }: Pick<SessionSpec, "cwd" | "template">,
): Promise<string | undefined> {
  const { identity, storage } = await engine.call<AuthCheck>("GET", "/api/auth/check");
  const nearby = engine.local || identity.credential === "session";
  if (!nearby) return cwd;
  const inWorkspace = isInside(storage.workspace_root, process.cwd());
  if (cwd === undefined) return inWorkspace && !(await hasOwnDirectory(engine, template)) ? process.cwd() : undefined;
  return inWorkspace || isInside(storage.workspace_root, resolve(cwd)) ? resolve(cwd) : cwd;
}

async function hasOwnDirectory(engine: Connection, template: string | undefined): Promise<boolean> {
  if (!template) return false;
  const { session_templates } = await engine.call<PublicConfig>("GET", "/api/config");
  const { findTemplate } = await import("../sessions/templates.ts");
  return findTemplate(session_templates, template).cwd !== null;
}
