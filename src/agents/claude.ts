import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf, Refusal } from "../platform/errors.ts";
import {
  type Adapter,
  type Environment,
  type ExtraMcpServer,
  MCP_SERVER_NAME,
  type Start,
  UNASKED_TOOLS,
} from "./adapter.ts";
import { answerOnboarding, globalConfig } from "./claude-config.ts";
import { claudeUsage } from "./claude-usage.ts";
import { hookHandler, hookTable, policyHookTable, readHook, withoutEngineHooks } from "./hooks.ts";
import { type Json, merged } from "./json.ts";
import { CLAUDE_ENTRIES, jsonlTranscripts } from "./jsonl-transcripts.ts";
import { NO_RULES } from "./screen/rules.ts";
import { jsonEdit, parseJsonObject, withoutMcpServer } from "./setup-edits.ts";

const HOOK_EVENTS = ["SessionStart", "SessionEnd", "UserPromptSubmit", "PermissionRequest", "Stop", "StopFailure"];

const configDir = (env: Environment): string => env.CLAUDE_CONFIG_DIR || join(env.HOME ?? homedir(), ".claude");
const hooks = (enginePath: string): Json => hookTable(HOOK_EVENTS, hookHandler(enginePath, "claude"));
const policyHook = (enginePath: string): Json => policyHookTable(enginePath, "claude", "Bash|Monitor");

export const claude: Adapter = {
  name: "claude",
  title: "Claude Code",
  programs: ["claude"],
  app: "claude-code",
  rules: {
    ...NO_RULES,
    input: [/^─{8}.*\n[❯>!](?=.*(\n(?!─{8}).*)*\n─{8})/m],
    // The footer, and the spinner: a reply's lines are indented, so neither can be quoted.
    working: [/^─{8,}\n {2}.*(\n.*)?esc to int/m, /^[·✢✳✶✻✽*] \S.*(…|retrying)/im],
    workingTitle: [/^[◐◑◒◓⠁-⣿]/],
  },
  subcommands: "agents auth auto-mode doctor install mcp plugin plugins setup-token update upgrade".split(" "),
  // A bare Enter would accept a suggestion, and a survey takes the next keys as its answer.
  quietEnv: { CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: "false", CLAUDE_CODE_DISABLE_FEEDBACK_SURVEY: "1" },
  model: (id) => ["--model", id],
  effort: (level) => ["--effort", level],
  resume: (id) => ({ last: ["--resume", id] }),
  prompt: (text) => [text],
  headless: /(^| )(-p|--print)( |$)/,
  postures: { "accept-edits": ["--permission-mode", "acceptEdits"], bypass: ["--dangerously-skip-permissions"] },
  arguments: {
    switches: /^(-c$|--(allow-|dangerously-|no-|strict-|disable-|verbose|continue|ide|chrome|fork-session|bare|brief))/,
    firstRunFlags: /^(-[crw]|--(continue|resume|session-id|fork-session|from-pr|worktree))$/,
    firstRunWords: true,
  },
  bypass: /dangerously-skip-permissions|bypassPermissions/,
  unguards: /(^| )--(bare|safe-mode)\b/,

  answerOnboarding,

  start(start) {
    const { sessionId, ownArgs, resume, mcpUrl, extraServers, file } = start;
    const ours = mcpUrl ? [{ name: MCP_SERVER_NAME, url: mcpUrl, token: "VOGT_HTTP_TOKEN" }] : [];
    const servers = [...ours, ...extraServers];
    const mcpServers = Object.fromEntries(servers.map((server) => [server.name, mcpEntry(server)]));
    // Claude Code refuses an id beside a --continue or a --resume of the command's own.
    const pinned = !resume && !ownArgs.some((arg) => /^(-[cr]$|--(continue|resume|session-id|from-pr))/.test(arg));
    const own = settingsIn(ownArgs);
    const given = settingsToGive(start, own);
    // The = forms, because these flags would take the prompt as a further value.
    const args = [
      servers.length > 0 ? [`--mcp-config=${file("mcp.json", JSON.stringify({ mcpServers }))}`] : [],
      own === undefined ? [] : unasked(start).map((rule) => `--allowedTools=${rule}`),
      given ? [`--settings=${file("settings.json", JSON.stringify(given))}`] : [],
      pinned ? ["--session-id", sessionId] : [],
    ];
    return { args: args.flat(), conversationId: pinned ? sessionId : undefined };
  },

  readHook,
  cannotResume: /No conversation found with session ID/,
  usage: claudeUsage,
  transcripts: jsonlTranscripts({
    ...CLAUDE_ENTRIES,
    root: (env) => join(configDir(env), "projects"),
    glob: (id) => `*/${id}.jsonl`,
  }),

  setup: (env, enginePath) => [
    jsonEdit(
      join(configDir(env), "settings.json"),
      { hooks: { ...hooks(enginePath), ...policyHook(enginePath) } },
      withoutEngineHooks,
    ),
    jsonEdit(
      globalConfig(env),
      { mcpServers: { [MCP_SERVER_NAME]: { type: "stdio", command: enginePath, args: ["mcp"] } } },
      withoutMcpServer("mcpServers"),
    ),
  ],
};

function settingsIn(ownArgs: string[]): string | undefined {
  const args = ownArgs.flatMap((arg) => (arg.startsWith("--settings=") ? arg.split(/=(.*)/s) : arg));
  return args.includes("--settings") ? (args[args.lastIndexOf("--settings") + 1] ?? "") : undefined;
}

function mcpEntry(server: ExtraMcpServer): Json {
  if ("command" in server) return { type: "stdio", command: server.command[0], args: server.command.slice(1) };
  return { type: "http", url: server.url, headers: server.token && { Authorization: `Bearer \${${server.token}}` } };
}

/** It reads only the last --settings, and the command's own must stand. */
function settingsToGive(start: Start, own: string | undefined): Json | undefined {
  if (!start.guarded) return own === undefined ? settings(start) : undefined;
  const guard = { hooks: policyHook(start.enginePath), disableAllHooks: false };
  return merged(own === undefined ? settings(start) : ownSettings(own, start.cwd), guard);
}

function ownSettings(fileOrJson: string, cwd: string): Json {
  const isJson = fileOrJson.trimStart().startsWith("{");
  const path = resolve(cwd, fileOrJson);
  try {
    if (!isJson && !statSync(path).isFile()) throw new Error("it is not a file");
    return parseJsonObject(isJson ? fileOrJson : readFileSync(path, "utf8"));
  } catch (error) {
    throw new Refusal(
      "bad-request",
      `policy: its hook cannot be added to the command's --settings: ${messageOf(error)}`,
    );
  }
}

function unasked({ readable, writable }: Start): string[] {
  return [
    ...readable.map((path) => `Read(/${path})`),
    ...writable.map((path) => `Edit(/${path})`),
    ...UNASKED_TOOLS.map((tool) => `mcp__${MCP_SERVER_NAME}__${tool}`),
  ];
}

function settings(start: Start): Json {
  const { policy, enginePath, permissionMode } = start;
  return merged(policy, {
    hooks: hooks(enginePath),
    permissions: { allow: unasked(start) },
    // The person who asked for this posture is not at the terminal to be asked again.
    skipDangerousModePermissionPrompt: permissionMode === "bypass" || undefined,
  });
}
