import type { Tool } from "../platform/tool.ts";
import type { SessionOperations } from "../sessions/operations.ts";
import type { SessionRegistry } from "../sessions/registry.ts";
import { lifecycleTools } from "./lifecycle-tools.ts";
import { Lookup } from "./lookup.ts";
import { overviewTools } from "./overview-tools.ts";
import { terminalTools } from "./terminal-tools.ts";

export function sessionTools(sessions: SessionOperations, registry: SessionRegistry): Tool[] {
  const lookup = new Lookup(sessions);
  return [
    ...lifecycleTools(sessions, lookup),
    ...terminalTools(sessions, lookup, registry),
    ...overviewTools(sessions, lookup),
  ];
}
