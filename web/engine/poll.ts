import { onSettled } from "solid-js";

/** For what has no event. Reads while the calling component lives and its tab is in front, one read at a time. */
export function pollWhileVisible(everyMs: number, read: () => Promise<unknown> | false): void {
  onSettled(() => {
    let reading = false;
    const timer = setInterval(async () => {
      if (document.hidden || reading) return;
      reading = true;
      await read();
      reading = false;
    }, everyMs);
    return () => clearInterval(timer);
  });
}
