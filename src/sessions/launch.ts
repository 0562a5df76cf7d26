import type { Config } from "../platform/config/load.ts";
import { Refusal } from "../platform/errors.ts";
import { statePaths } from "../platform/state-paths.ts";
import { workspaceDirectory } from "../platform/workspace.ts";
import type { SpawnOptions } from "../pty/protocol.ts";
import { environmentOf, inheritedEnvironment, withoutSecrets } from "./environment.ts";
import { MAX_NAME_BYTES, type SessionSpec, type SessionTemplate } from "./model.ts";
import { runnable } from "./program.ts";
import type { SessionRecord } from "./tables.ts";
import { findTemplate, sessionTemplates } from "./templates.ts";

export const SESSION_ID_VARIABLE = "VOGT_ENGINE_SESSION_ID";

const DEFAULT_COLS = 120;
const DEFAULT_ROWS = 40;

export type Launch = { record: SessionRecord; spawn: SpawnOptions };

/** Turns a request for a session into its record and the process to start, or refuses it with the cause. */
export class Launcher {
  private readonly templates: SessionTemplate[];
  /** Known once the server listens. */
  engineUrl: string | undefined;
  private readonly inherited: Record<string, string>;

  constructor(
    private readonly config: Config,
    env: NodeJS.ProcessEnv,
  ) {
    this.templates = sessionTemplates(config);
    const inherited = inheritedEnvironment(env, config);
    const path = [inherited.PATH ?? "/usr/local/bin:/usr/bin:/bin", statePaths(config.state_dir).bin];
    this.inherited = { ...inherited, PATH: path.join(":") };
  }

  /** The templates as anyone may see them. One that holds a secret works only by name, through `template`. */
  get publicTemplates(): SessionTemplate[] {
    return this.templates.map((template) => ({ ...template, env: withoutSecrets(template.env) }));
  }

  plan(spec: SessionSpec): Launch {
    const { config } = this;
    const id = crypto.randomUUID();
    const name = sessionName(spec.name);
    const explicit = spec.command?.length ? spec.command : undefined;
    const template = !explicit && spec.template ? findTemplate(this.templates, spec.template) : undefined;
    const command = explicit ?? template?.command ?? null;
    const cwd = workspaceDirectory(config.workspace_root, spec.cwd || template?.cwd || config.default_cwd || "", "cwd");
    const env = {
      ...this.inherited,
      PWD: cwd,
      ...(this.engineUrl && { VOGT_ENGINE_URL: this.engineUrl, VOGT_ENGINE_BROKER_URL: this.engineUrl }),
      ...environmentOf([...(template?.env ?? []), ...(spec.env ?? [])]),
      // Last, because it is also how the session's stray processes are found.
      [SESSION_ID_VARIABLE]: id,
    };
    const { cols = DEFAULT_COLS, rows = DEFAULT_ROWS } = spec;
    const now = Date.now();
    return {
      record: {
        id,
        name,
        command,
        template: spec.template ?? null,
        cwd,
        scrollbackBytes: spec.scrollback_bytes ?? config.scrollback_bytes,
        createdAt: now,
        activity: "running",
        activityChangedAt: now,
        turnStartedAt: now,
        stop: null,
        exitCode: null,
        endedAt: null,
        size: { seq: 0, offset: 0, cols, rows },
        outputEnd: 0,
        lastOutputAt: null,
      },
      spawn: {
        id,
        command: runnable(command ?? defaultShell(config), cwd, env),
        cwd,
        env,
        cols,
        rows,
        logMaxBytes: config.log_max_bytes,
        driver: config.pty_driver,
      },
    };
  }
}

function defaultShell({ auto_agent_auth, agent_auth_helper, default_shell }: Config): string[] {
  return auto_agent_auth && agent_auth_helper ? [agent_auth_helper, "shell"] : [default_shell];
}

export function sessionName(given: string): string {
  const name = given.trim();
  if (name === "") throw new Refusal("bad-request", "name is blank");
  if (Buffer.byteLength(name) > MAX_NAME_BYTES)
    throw new Refusal("bad-request", `name is over ${MAX_NAME_BYTES} bytes`);
  return name;
}
