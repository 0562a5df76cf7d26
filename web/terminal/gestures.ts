/**
 * Reads fingers on a terminal, which xterm ignores. One finger taps, drags, or holds and then drags; two pinch.
 * A drag that is let go at speed glides on.
 */

/** A finger that has moved less than this is still tapping or holding. */
const SLOP_PX = 8;
const HOLD_MS = 450;
/** A drag that sets out this many times further one way than the other keeps to that way. */
const AXIS_LOCK_RATIO = 2;
/** The end of a drag that gives the glide its speed. */
const FLICK_WINDOW_MS = 100;
/** A glide loses about two thirds of its speed in this time. */
const GLIDE_DECAY_MS = 325;
const GLIDE_PX_PER_MS = { start: 0.3, stop: 0.03, max: 8 };

export type Point = { x: number; y: number };

export type GestureListener = {
  /** `by` is how far to scroll, the opposite of the finger's way. */
  drag?(by: Point, at: Point): void;
  pinch?(factor: number, centre: Point, done: boolean): void;
  hold?(at: Point, phase: "start" | "move"): void;
  /** True keeps the tap from becoming a click. */
  tap?(at: Point): boolean;
};

type Sample = Point & { time: number };
type Gesture =
  | { kind: "undecided"; from: Point; stoppedGlide: boolean }
  | { kind: "drag"; axes: Point; samples: Sample[] }
  | { kind: "hold" }
  | { kind: "pinch"; span: number; factor: number; centre: Point };

export class Gestures {
  private readonly listeners = new Set<GestureListener>();
  private gesture: Gesture | undefined;
  private holdTimer: ReturnType<typeof setTimeout> | undefined;
  private glideFrame: number | undefined;

  constructor(element: HTMLElement, signal: AbortSignal) {
    element.addEventListener("touchstart", (event) => this.start(event), { signal, passive: true });
    element.addEventListener("touchmove", (event) => this.move(event), { signal, passive: false });
    element.addEventListener("touchend", (event) => this.end(event), { signal });
    element.addEventListener("touchcancel", (event) => this.end(event), { signal });
    // Android takes a long press for a right click, on which xterm would raise the keyboard.
    const keepMenuAway = (event: Event): void => {
      if (!this.gesture) return;
      event.preventDefault();
      event.stopPropagation();
    };
    element.addEventListener("contextmenu", keepMenuAway, { signal, capture: true });
    signal.addEventListener("abort", () => this.halt());
  }

  listen(listener: GestureListener): void {
    this.listeners.add(listener);
  }

  halt(): void {
    clearTimeout(this.holdTimer);
    cancelAnimationFrame(this.glideFrame ?? 0);
    this.glideFrame = undefined;
  }

  private start({ touches }: TouchEvent): void {
    const stoppedGlide = this.glideFrame !== undefined;
    this.halt();
    const [first, second] = Array.from(touches, pointOf);
    if (!first || this.gesture?.kind === "pinch") return;
    if (second) {
      const centre = { x: (first.x + second.x) / 2, y: (first.y + second.y) / 2 };
      this.gesture = { kind: "pinch", span: distance(first, second) || 1, factor: 1, centre };
      return;
    }
    this.gesture = { kind: "undecided", from: first, stoppedGlide };
    this.holdTimer = setTimeout(() => {
      this.gesture = { kind: "hold" };
      for (const listener of this.listeners) listener.hold?.(first, "start");
    }, HOLD_MS);
  }

  private move(event: TouchEvent): void {
    if (event.cancelable) event.preventDefault();
    const [at, second] = Array.from(event.touches, pointOf);
    if (!at) return;
    if (this.gesture?.kind === "undecided" && distance(at, this.gesture.from) > SLOP_PX) {
      clearTimeout(this.holdTimer);
      const { from } = this.gesture;
      const [across, along] = [Math.abs(at.x - from.x), Math.abs(at.y - from.y)];
      const axes = { x: Number(along < across * AXIS_LOCK_RATIO), y: Number(across < along * AXIS_LOCK_RATIO) };
      this.gesture = { kind: "drag", axes, samples: [{ ...from, time: Number.NEGATIVE_INFINITY }] };
    }
    const { gesture } = this;
    if (gesture?.kind === "hold") {
      for (const listener of this.listeners) listener.hold?.(at, "move");
    } else if (gesture?.kind === "pinch" && second) {
      gesture.factor = distance(at, second) / gesture.span;
      for (const listener of this.listeners) listener.pinch?.(gesture.factor, gesture.centre, false);
    } else if (gesture?.kind === "drag") {
      const last = gesture.samples.at(-1) ?? at;
      gesture.samples = [...recent(gesture.samples, event.timeStamp), { ...at, time: event.timeStamp }];
      this.drag({ x: (last.x - at.x) * gesture.axes.x, y: (last.y - at.y) * gesture.axes.y }, at);
    }
  }

  private end(event: TouchEvent): void {
    const { gesture } = this;
    this.gesture = undefined;
    clearTimeout(this.holdTimer);
    const lifted = event.type === "touchend";
    if (gesture?.kind === "pinch") {
      for (const listener of this.listeners) listener.pinch?.(gesture.factor, gesture.centre, true);
    } else if (gesture?.kind === "drag" && lifted) {
      this.glide(recent(gesture.samples, event.timeStamp), gesture.axes);
    }
    const isTap = gesture?.kind === "undecided" && !gesture.stoppedGlide && lifted;
    const clicks = isTap && ![...this.listeners].some((listener) => listener.tap?.(gesture.from));
    if (!clicks && event.cancelable) event.preventDefault();
  }

  private drag(by: Point, at: Point): void {
    for (const listener of this.listeners) listener.drag?.(by, at);
  }

  private glide(samples: Sample[], axes: Point): void {
    const [first, last] = [samples[0], samples.at(-1)];
    if (!first || !last || last.time === first.time) return;
    const way = { x: (first.x - last.x) * axes.x, y: (first.y - last.y) * axes.y };
    const length = Math.hypot(way.x, way.y);
    let speed = Math.min(GLIDE_PX_PER_MS.max, length / (last.time - first.time));
    if (speed < GLIDE_PX_PER_MS.start) return;
    let before = performance.now();
    const step = (): void => {
      const now = performance.now();
      const slowed = speed * Math.exp((before - now) / GLIDE_DECAY_MS);
      const share = ((speed - slowed) * GLIDE_DECAY_MS) / length;
      [speed, before] = [slowed, now];
      this.glideFrame = speed > GLIDE_PX_PER_MS.stop ? requestAnimationFrame(step) : undefined;
      this.drag({ x: way.x * share, y: way.y * share }, last);
    };
    this.glideFrame = requestAnimationFrame(step);
  }
}

function recent(samples: Sample[], now: number): Sample[] {
  return samples.filter(({ time }) => now - time < FLICK_WINDOW_MS);
}

function pointOf({ clientX, clientY }: Touch): Point {
  return { x: clientX, y: clientY };
}

function distance(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}
