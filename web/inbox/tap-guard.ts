import { type Accessor, createEffect, createMemo, createSignal, onSettled } from "solid-js";

/** Longer than it takes to notice a change and hold a finger back. */
const SETTLE_MS = 700;

export type TapGuard = {
  settled: Accessor<boolean>;
  onPointerDown(): void;
  /** Whether this click can have been meant for what is under it now. */
  admits(click: MouseEvent): boolean;
};

/** Watches a group of buttons, which take no tap for a moment after they arrive, move, or change their `meaning`. */
export function createTapGuard(buttons: () => HTMLElement, meaning: Accessor<string>): TapGuard {
  const [settled, setSettled] = createSignal(false);
  let timer: ReturnType<typeof setTimeout> | undefined;
  let position: string | undefined;
  let changedAt = performance.now();
  let disturbedAt = changedAt;
  let pressedAt: number | undefined;

  function disturb(): void {
    disturbedAt = performance.now();
    setSettled(false);
    clearTimeout(timer);
    timer = setTimeout(() => setSettled(true), SETTLE_MS);
  }

  function measure(): void {
    const { top, left } = buttons().getBoundingClientRect();
    // Scrolling is the person's own doing.
    const scrolled = surroundings(buttons()).reduce((sum, { scrollTop }) => sum + scrollTop, 0);
    const now = `${Math.round(top + scrolled)},${Math.round(left)}`;
    if (now !== position) disturb();
    position = now;
  }

  createEffect(createMemo(meaning), () => {
    changedAt = performance.now();
    disturb();
  });

  onSettled(() => {
    // Whatever pushes the buttons along also resizes something that holds them.
    const observer = new ResizeObserver(measure);
    for (const element of surroundings(buttons())) observer.observe(element);
    return () => {
      observer.disconnect();
      clearTimeout(timer);
    };
  });

  return {
    settled,
    onPointerDown() {
      pressedAt = performance.now();
    },
    admits(click) {
      // A key goes to the focus, wherever on the screen that has moved.
      if (click.detail === 0) return settled() || performance.now() - changedAt >= SETTLE_MS;
      measure();
      const began = pressedAt ?? performance.now();
      pressedAt = undefined;
      return began - disturbedAt >= SETTLE_MS;
    },
  };
}

function surroundings(element: HTMLElement | null): HTMLElement[] {
  return element ? [element, ...surroundings(element.parentElement)] : [];
}
