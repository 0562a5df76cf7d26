import "./session-labels.css";
import type { JSX } from "@solidjs/web";
import { Bot, Eye, Folder, type IconNode, ShieldOff, Tag } from "lucide";
import { Show, useContext } from "solid-js";
import type { Activity, SessionSummary } from "../../src/sessions/model.ts";
import { type Engine, EngineContext } from "../engine/engine.ts";
import { Icon } from "../ui/icon.tsx";
import { Badge, StatusDot, type Tone } from "../ui/status.tsx";

type Standing = { label: string; tone: Tone };

const ACTIVITY: Record<Activity, Standing> = {
  running: { label: "Running", tone: "success" },
  idle: { label: "Idle", tone: "neutral" },
  "waiting-for-input": { label: "Needs input", tone: "warning" },
  "awaiting-approval": { label: "Needs approval", tone: "warning" },
  exited: { label: "Exited", tone: "neutral" },
  errored: { label: "Failed", tone: "danger" },
  stopped: { label: "Stopped", tone: "neutral" },
  hibernated: { label: "Hibernated", tone: "accent" },
};

function standingOf({ activity, alive, agent, blocked }: SessionSummary): Standing {
  if (alive && blocked && activity !== "awaiting-approval") return { label: "Blocked", tone: "danger" };
  if (agent && activity === "waiting-for-input") return { label: "Ready", tone: "accent" };
  if (agent && activity === "running") return { label: "Working", tone: "success" };
  return ACTIVITY[activity];
}

/** Nothing for someone who may not open a terminal, which leaves a link as plain text. */
export function terminalHref(engine: Engine, id: string): string | undefined {
  return engine.auth() && !engine.can("sessions") ? undefined : `#/t/${id}`;
}

export function ActivityDot(props: { session: SessionSummary }): JSX.Element {
  return <StatusDot {...standingOf(props.session)} hollow={!props.session.alive} />;
}

export function ActivityBadge(props: { session: SessionSummary }): JSX.Element {
  const activity = (): Standing => standingOf(props.session);
  return (
    <Badge tone={activity().tone}>
      <StatusDot tone={activity().tone} hollow={!props.session.alive} />
      {activity().label}
    </Badge>
  );
}

/** Its agent, and whatever sets it apart: a role, a work item, or no permission checks. */
export function SessionChips(props: { session: SessionSummary }): JSX.Element {
  return (
    <>
      <Chip icon={Bot} name="Agent" text={props.session.agent} />
      <Chip icon={Eye} name="Role" tone="accent" text={props.session.role === "oversight" && "Oversight"} />
      <Chip
        icon={ShieldOff}
        name="Permission mode"
        tone="danger"
        text={props.session.permission_mode === "bypass" && "Bypass"}
      />
      <Chip icon={Tag} name="Work item" text={props.session.work_item} />
    </>
  );
}

function Chip(props: { icon: IconNode; name: string; tone?: Tone; text?: string | false }): JSX.Element {
  return (
    <Show when={props.text}>
      <span class="chip" data-tone={props.tone ?? "neutral"} title={`${props.name}: ${props.text}`}>
        <Icon of={props.icon} size={12} />
        <span class="truncate">{props.text}</span>
      </span>
    </Show>
  );
}

/** A directory, written from the workspace's own name down. */
export function Directory(props: { path: string }): JSX.Element {
  const engine = useContext(EngineContext);
  const short = (): string => {
    const root = engine.auth()?.storage?.workspace_root;
    return root && `${props.path}/`.startsWith(`${root}/`) ? props.path.slice(root.lastIndexOf("/") + 1) : props.path;
  };
  return (
    <span class="directory mono muted" title={props.path}>
      <Icon of={Folder} size={13} />
      <span class="truncate">{short()}</span>
    </span>
  );
}
