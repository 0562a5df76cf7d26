import type { JSX } from "@solidjs/web";
import { ArrowDown, ArrowLeft, ArrowRight, ArrowUp, ImagePlus } from "lucide";
import { For } from "solid-js";
import { Icon } from "../ui/icon.tsx";
import type { BarKey } from "./keys.ts";

const ARROWS = [
  { key: "left", label: "Left", icon: ArrowLeft },
  { key: "down", label: "Down", icon: ArrowDown },
  { key: "up", label: "Up", icon: ArrowUp },
  { key: "right", label: "Right", icon: ArrowRight },
] as const;

type KeyBarProps = { ctrlArmed: boolean; onKey: (key: BarKey) => void; onCtrl: () => void; onImage: () => void };

/** The keys that an on-screen keyboard lacks. */
export function KeyBar(props: KeyBarProps): JSX.Element {
  // Taking focus from the terminal would close the keyboard.
  const keepFocus = (event: MouseEvent): void => event.preventDefault();
  return (
    <div class="key-bar" role="toolbar" aria-label="Terminal keys" onMouseDown={keepFocus}>
      <button type="button" onClick={() => props.onKey("escape")}>
        Esc
      </button>
      <button type="button" onClick={() => props.onKey("tab")}>
        Tab
      </button>
      <button type="button" aria-pressed={props.ctrlArmed ? "true" : "false"} onClick={() => props.onCtrl()}>
        Ctrl
      </button>
      <For each={ARROWS}>
        {({ key, label, icon }) => (
          <button type="button" aria-label={label} onClick={() => props.onKey(key)}>
            <Icon of={icon} size={18} />
          </button>
        )}
      </For>
      <button type="button" aria-label="Send an image" onClick={() => props.onImage()}>
        <Icon of={ImagePlus} size={18} />
      </button>
    </div>
  );
}
