import "./route-progress.css";
import { useIsRouting } from "@solidjs/router";
import type { JSX } from "@solidjs/web";
import { Show } from "solid-js";

/** The old page stays while the next one's code is fetched, which on a slow link looks like a missed tap. */
export function RouteProgress(): JSX.Element {
  const isRouting = useIsRouting();
  return (
    <Show when={isRouting()}>
      <div class="route-progress" role="progressbar" aria-label="Opening the page" />
    </Show>
  );
}
