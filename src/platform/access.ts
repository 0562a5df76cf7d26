export const CAPABILITIES = [
  "sessions",
  "filesystem-write",
  "git-write",
  "gui-control",
  "agent-tasks-write",
  "push-write",
  "history-write",
  "history",
  "assistant",
  "vogt-write",
  "agent-clis-write",
] as const;
export type Capability = (typeof CAPABILITIES)[number];

/** What an operation asks of its caller: nothing, any valid credential, or a capability. */
export type Access = "public" | "any" | Capability;

/** Who is behind a request. Decisions rest on the flags, never on the name. */
export type Caller = {
  name: string;
  credential: "none" | "break-glass";
  scopes: readonly string[];
  capabilities: readonly Capability[];
};

export const ANONYMOUS: Caller = { name: "anonymous", credential: "none", scopes: [], capabilities: [] };

/** Resolves a bearer token, or refuses it. */
export type Authenticate = (token: string | undefined) => Promise<Caller>;
