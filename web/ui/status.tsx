import "./status.css";
import type { JSX } from "@solidjs/web";

export type Tone = "neutral" | "accent" | "success" | "warning" | "danger";

/** Give it a label unless text beside it says the same. */
export function StatusDot(props: { tone: Tone; hollow?: boolean; label?: string }): JSX.Element {
  return (
    <span
      class={["status-dot", { hollow: !!props.hollow }]}
      data-tone={props.tone}
      role="img"
      aria-label={props.label}
      aria-hidden={props.label ? undefined : "true"}
      title={props.label}
    />
  );
}

export function Badge(props: { tone: Tone; children: JSX.Element }): JSX.Element {
  return (
    <span class="badge" data-tone={props.tone}>
      {props.children}
    </span>
  );
}
