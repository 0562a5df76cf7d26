import { onSettled } from "solid-js";

/** Runs `begin` once the calling component is on the page, with a signal that aborts when it leaves. */
export function whileMounted(begin: (signal: AbortSignal) => void): void {
  onSettled(() => {
    const lifetime = new AbortController();
    begin(lifetime.signal);
    return () => lifetime.abort();
  });
}
