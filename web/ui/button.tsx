import "./button.css";
import type { JSX } from "@solidjs/web";
import type { IconNode } from "lucide";
import { omit, Show } from "solid-js";
import { Icon } from "./icon.tsx";

export type ButtonVariant = "primary" | "secondary" | "ghost" | "danger";

type ButtonProps = JSX.ButtonHTMLAttributes<HTMLButtonElement> & { variant?: ButtonVariant; icon?: IconNode };

export function Button(props: ButtonProps): JSX.Element {
  return (
    <button
      type="button"
      {...omit(props, "variant", "icon", "class", "children")}
      class={["button", props.class]}
      data-variant={props.variant ?? "secondary"}
    >
      <Show when={props.icon}>{(icon) => <Icon of={icon()} />}</Show>
      {props.children}
    </button>
  );
}

export function IconButton(props: ButtonProps & { icon: IconNode; label: string }): JSX.Element {
  return (
    <Button
      variant="ghost"
      {...omit(props, "label")}
      class={["button-square", props.class]}
      aria-label={props.label}
      title={props.title ?? props.label}
    />
  );
}
