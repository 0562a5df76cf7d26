import "./toast.css";
import type { JSX } from "@solidjs/web";
import { X } from "lucide";
import { createContext, createSignal, For, onSettled } from "solid-js";
import { IconButton } from "./button.tsx";
import { StatusDot, type Tone } from "./status.tsx";

const VISIBLE_MS = 7000;
const MAX_TOASTS = 3;

type Toast = { message: string; tone: Tone };

/** `useContext(ToastContext)` gives a function that shows a passing message. */
export const ToastContext = createContext<(message: string, tone: Tone) => void>();

export function Toasts(props: { children: JSX.Element }): JSX.Element {
  const [toasts, setToasts] = createSignal<Toast[]>([]);

  function show(message: string, tone: Tone): void {
    setToasts((all) => [...all.filter((toast) => toast.message !== message), { message, tone }].slice(-MAX_TOASTS));
  }

  return (
    <ToastContext value={show}>
      {props.children}
      <div class="toasts" aria-live="polite">
        <For each={toasts()}>
          {(toast) => <ToastCard toast={toast} onDismiss={() => setToasts((all) => all.filter((t) => t !== toast))} />}
        </For>
      </div>
    </ToastContext>
  );
}

function ToastCard(props: { toast: Toast; onDismiss: () => void }): JSX.Element {
  onSettled(() => {
    const timer = setTimeout(() => props.onDismiss(), VISIBLE_MS);
    return () => clearTimeout(timer);
  });
  return (
    <div class="toast">
      <StatusDot tone={props.toast.tone} />
      <p>{props.toast.message}</p>
      <IconButton icon={X} label="Dismiss" onClick={() => props.onDismiss()} />
    </div>
  );
}
