import type { InboxOperations } from "../inbox/operations.ts";
import type { Tool } from "../platform/tool.ts";
import type { AgentOperations } from "../sessions/agent-operations.ts";
import type { SessionOperations } from "../sessions/operations.ts";
import type { SessionRegistry } from "../sessions/registry.ts";
import { agentTools } from "./agent-tools.ts";
import { lifecycleTools } from "./lifecycle-tools.ts";
import { Lookup } from "./lookup.ts";
import { overviewTools } from "./overview-tools.ts";
import { terminalTools } from "./terminal-tools.ts";

type Operations = { sessions: SessionOperations; agents: AgentOperations; inbox: InboxOperations };

export function sessionTools({ sessions, agents, inbox }: Operations, registry: SessionRegistry): Tool[] {
  const lookup = new Lookup(sessions);
  return [
    ...lifecycleTools(sessions, lookup),
    ...terminalTools(sessions, lookup, registry),
    ...overviewTools(sessions, lookup),
    ...agentTools(agents, inbox, lookup),
  ];
}
