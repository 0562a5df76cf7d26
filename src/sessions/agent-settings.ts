import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Adapter } from "../agents/adapter.ts";
import { withGrantRule } from "../agents/grant-rule.ts";
import { type Json, objectOf } from "../agents/json.ts";
import { hasBroker } from "../platform/agent-auth.ts";
import type { Config } from "../platform/config/load.ts";
import { messageOf } from "../platform/errors.ts";
import type { Log } from "../platform/log.ts";

const IMAGE_POLICIES = "/usr/local/share/vogt";

/** The permission rules that the operator gives an agent CLI, in its own format. */
export function settingsFor({ name }: Adapter, config: Config, log: Log): Json {
  const policy = policyFile(name, config, log);
  const mayBeGranted = name === "claude" && hasBroker(config) && config.agent_claude_settings !== "off";
  return mayBeGranted ? withGrantRule(policy) : policy;
}

function policyFile(name: string, config: Config, log: Log): Json {
  const { agent_claude_settings, agent_opencode_config } = config;
  const named = { claude: agent_claude_settings, opencode: agent_opencode_config }[name];
  const shipped = join(
    IMAGE_POLICIES,
    name === "claude" ? "driven-session-settings.json" : `driven-session-${name}.json`,
  );
  const path = named ?? (existsSync(shipped) ? shipped : "off");
  if (path === "off") return {};
  try {
    const policy = objectOf(Bun.JSONC.parse(new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path))));
    if (name === "opencode" && !onlyActions(policy.permission ?? {}))
      throw new Error("a permission is not allow, ask or deny");
    return policy;
  } catch (error) {
    log.warn(`the ${name} policy ${path} is ignored: ${messageOf(error)}`);
    return {};
  }
}

function onlyActions(value: unknown): boolean {
  return objectOf(value) === value
    ? Object.values(objectOf(value)).every(onlyActions)
    : /^(allow|ask|deny)$/.test(String(value));
}
