import type { JSX } from "@solidjs/web";
import { Folder } from "lucide";
import { useContext } from "solid-js";
import type { Activity, SessionSummary } from "../../src/sessions/model.ts";
import { type Engine, EngineContext } from "../engine/engine.ts";
import { Icon } from "../ui/icon.tsx";
import { Badge, StatusDot, type Tone } from "../ui/status.tsx";

const ACTIVITY: Record<Activity, { label: string; tone: Tone }> = {
  running: { label: "Running", tone: "success" },
  idle: { label: "Idle", tone: "neutral" },
  "waiting-for-input": { label: "Needs input", tone: "warning" },
  "awaiting-approval": { label: "Needs approval", tone: "warning" },
  exited: { label: "Exited", tone: "neutral" },
  errored: { label: "Failed", tone: "danger" },
  stopped: { label: "Stopped", tone: "neutral" },
  hibernated: { label: "Hibernated", tone: "accent" },
};

/** Nothing for someone who may not open a terminal, which leaves a link as plain text. */
export function terminalHref(engine: Engine, id: string): string | undefined {
  return engine.auth() && !engine.can("sessions") ? undefined : `#/t/${id}`;
}

export function ActivityDot(props: { session: SessionSummary }): JSX.Element {
  return <StatusDot {...ACTIVITY[props.session.activity]} hollow={!props.session.alive} />;
}

export function ActivityBadge(props: { session: SessionSummary }): JSX.Element {
  const activity = (): (typeof ACTIVITY)[Activity] => ACTIVITY[props.session.activity];
  return (
    <Badge tone={activity().tone}>
      <StatusDot tone={activity().tone} hollow={!props.session.alive} />
      {activity().label}
    </Badge>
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
