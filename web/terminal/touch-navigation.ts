import type { Terminal } from "@xterm/xterm";
import type { GestureListener, Point } from "./gestures.ts";

/** Programs scroll from one to five lines for a turn of the wheel. */
const ROWS_PER_TURN = 2;

type Navigable = {
  readonly element: HTMLElement;
  readonly terminal: Terminal;
  readonly cell: { height: number };
  readonly fontSize: number;
  allowedFontSize(px: number): number;
  zoomTo(px: number): void;
};

/** Moves about a view by touch: a drag pans the pane to its edge and then scrolls, and a pinch zooms. */
export class TouchNavigation implements GestureListener {
  /** While true, what the terminal sends comes from scrolling, and not from typing. */
  turningWheel = false;
  private leftOverPx = 0;

  constructor(private readonly view: Navigable) {}

  drag(by: Point, at: Point): void {
    const { element, terminal } = this.view;
    element.scrollLeft += by.x;
    this.leftOverPx += by.y;
    const { viewportY, baseY } = terminal.buffer.active;
    if (viewportY === baseY || this.leftOverPx < 0) {
      const before = element.scrollTop;
      element.scrollTop += this.leftOverPx;
      this.leftOverPx -= element.scrollTop - before;
    }
    const isFullScreen = terminal.buffer.active.type === "alternate";
    const hasWheel = isFullScreen && terminal.modes.mouseTrackingMode !== "none";
    const stepPx = this.view.cell.height * (hasWheel ? ROWS_PER_TURN : 1);
    const steps = Math.trunc(this.leftOverPx / stepPx);
    this.leftOverPx -= steps * stepPx;
    if (steps === 0) return;
    if (isFullScreen) this.turnWheel(steps, at);
    else terminal.scrollLines(steps);
  }

  /** The picture is stretched while the fingers move, and drawn again at the new size when they lift. */
  pinch(factor: number, centre: Point, done: boolean): void {
    const { element, terminal, fontSize } = this.view;
    if (!terminal.element) return;
    const { style } = terminal.element;
    const size = this.view.allowedFontSize(fontSize * factor);
    const pane = element.getBoundingClientRect();
    const inPane = { x: centre.x - pane.left, y: centre.y - pane.top };
    const focus = { x: inPane.x + element.scrollLeft, y: inPane.y + element.scrollTop };
    style.transformOrigin = `${focus.x}px ${focus.y}px`;
    style.transform = done ? "" : `scale(${size / fontSize})`;
    if (!done) return;
    this.view.zoomTo(size);
    const grown = this.view.fontSize / fontSize;
    element.scrollTo(focus.x * grown - inPane.x, focus.y * grown - inPane.y);
  }

  /** A full-screen program has no scrollback. xterm tells it of the wheel, or else presses an arrow key. */
  private turnWheel(turns: number, { x, y }: Point): void {
    const turn = { deltaY: Math.sign(turns), deltaMode: WheelEvent.DOM_DELTA_LINE, clientX: x, clientY: y };
    this.turningWheel = true;
    for (let left = Math.abs(turns); left > 0; left--) {
      this.view.terminal.element?.dispatchEvent(new WheelEvent("wheel", turn));
    }
    this.turningWheel = false;
  }
}
