/** A window left in front on an empty desk must not silence its owner's phone for long. */
const AWAY_AFTER_MS = 60_000;
const SIGNS_OF_LIFE = ["keydown", "input", "pointerdown", "pointermove", "wheel"];

/** Gives a way to ask whether a person has this page in front of them, and calls `onChange` when that may differ. */
export function watchAttention(onChange: () => void, signal: AbortSignal): () => boolean {
  let lastSignAt = Date.now();
  const isRecent = (): boolean => Date.now() - lastSignAt < AWAY_AFTER_MS;

  function onSign(): void {
    const wasAway = !isRecent();
    lastSignAt = Date.now();
    if (wasAway) onChange();
  }

  for (const type of SIGNS_OF_LIFE) addEventListener(type, onSign, { signal, capture: true, passive: true });
  for (const type of ["focus", "blur"]) addEventListener(type, onChange, { signal });
  document.addEventListener("visibilitychange", onChange, { signal });
  return () => !document.hidden && document.hasFocus() && isRecent();
}
