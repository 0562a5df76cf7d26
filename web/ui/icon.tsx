import { Dynamic, type JSX } from "@solidjs/web";
import type { IconNode } from "lucide";
import { For } from "solid-js";
import logo from "./logo.svg";

/** Draws an icon imported from `lucide`. It is decoration: the control around it carries the label. */
export function Icon(props: { of: IconNode; size?: number }): JSX.Element {
  return (
    <svg
      class="icon"
      aria-hidden="true"
      width={props.size ?? 16}
      height={props.size ?? 16}
      viewBox="0 0 24 24"
      fill="none"
      stroke="currentColor"
      stroke-width="1.9"
      stroke-linecap="round"
      stroke-linejoin="round"
    >
      <For each={props.of}>{([tag, attributes]) => <Dynamic component={tag} {...attributes} />}</For>
    </svg>
  );
}

export function Logo(props: { size: number }): JSX.Element {
  return <img class="icon" src={logo} alt="" width={props.size} height={props.size} />;
}
