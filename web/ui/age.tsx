import type { JSX } from "@solidjs/web";
import ms from "ms";
import { createSignal, onSettled } from "solid-js";

const MINUTE_MS = 60_000;

/** How long ago something happened, kept current. */
export function Age(props: { since: string }): JSX.Element {
  const [now, setNow] = createSignal(Date.now());
  onSettled(() => {
    const timer = setInterval(() => setNow(Date.now()), MINUTE_MS / 2);
    return () => clearInterval(timer);
  });
  const elapsed = (): number => now() - Date.parse(props.since);
  return (
    <time datetime={props.since} title={new Date(props.since).toLocaleString()}>
      {elapsed() < MINUTE_MS ? "now" : ms(elapsed())}
    </time>
  );
}
