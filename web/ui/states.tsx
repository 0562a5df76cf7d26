import "./states.css";
import type { JSX } from "@solidjs/web";
import { CircleAlert, type IconNode, Info, TriangleAlert } from "lucide";
import { Button } from "./button.tsx";
import { Icon } from "./icon.tsx";
import type { Tone } from "./status.tsx";

export function EmptyState(props: {
  icon: IconNode;
  title: string;
  text: string;
  children?: JSX.Element;
}): JSX.Element {
  return (
    <div class="state">
      <div class="state-icon">
        <Icon of={props.icon} size={22} />
      </div>
      <h2>{props.title}</h2>
      <p>{props.text}</p>
      {props.children}
    </div>
  );
}

export function ErrorState(props: { title: string; text: string; onRetry: () => void }): JSX.Element {
  return (
    <EmptyState icon={TriangleAlert} title={props.title} text={props.text}>
      <Button onClick={() => props.onRetry()}>Try again</Button>
    </EmptyState>
  );
}

export function Spinner(): JSX.Element {
  return <span class="spinner" role="status" aria-label="Loading" />;
}

export function LoadingState(): JSX.Element {
  return (
    <div class="state">
      <Spinner />
    </div>
  );
}

/** A message that stays where it applies: in a form, or as a `bar` across a page. */
export function Notice(props: { tone: Tone; bar?: boolean; action?: JSX.Element; children: JSX.Element }): JSX.Element {
  const urgent = (): boolean => props.tone === "danger" || props.tone === "warning";
  return (
    <div class={["notice", { bar: !!props.bar }]} data-tone={props.tone} role={urgent() ? "alert" : "status"}>
      <Icon of={urgent() ? CircleAlert : Info} />
      <p>{props.children}</p>
      {props.action}
    </div>
  );
}
