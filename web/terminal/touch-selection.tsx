import type { JSX } from "@solidjs/web";
import { createSignal, onSettled, Show } from "solid-js";
import { Button } from "../ui/button.tsx";
import { CopyButton } from "./copying.tsx";
import type { Point } from "./gestures.ts";
import { keepFocus } from "./key-bar.tsx";
import type { View } from "./view.ts";

const WORD_BREAK = /^[\s()[\]{}'"`,│]?$/;
/** A finger this close to the pane's edge moves the text along. */
const EDGE_PX = 24;

/** Places between cells, counted through the whole buffer. */
type Span = { start: number; end: number };

/**
 * A long press selects a word; dragging on, or dragging a handle, takes more. The program is told nothing, so it
 * also works where a program has the mouse.
 */
export function TouchSelection(props: { view: View }): JSX.Element {
  /** Where the two ends are in the stage, while the selection is a finger's. */
  const [ends, setEnds] = createSignal<Record<keyof Span, Point> | undefined>(undefined, { ownedWrite: true });
  let active = false;
  /** What stays selected while the finger moves. */
  let anchor: Span = { start: 0, end: 0 };
  /** From the finger to the middle of the row that its handle marks. */
  let grip: Point = { x: 0, y: 0 };

  function placeAt({ x, y }: Point, round: (col: number) => number): number {
    const { terminal, screen, cell } = props.view;
    const box = screen.getBoundingClientRect();
    const col = Math.min(terminal.cols, Math.max(0, round((x - box.left) / cell.width)));
    const row = Math.min(terminal.rows - 1, Math.max(0, Math.floor((y - box.top) / cell.height)));
    return (terminal.buffer.active.viewportY + row) * terminal.cols + col;
  }

  function wordAt(place: number): Span {
    const { cols, buffer } = props.view.terminal;
    const lineAt = (at: number) => buffer.active.getLine(Math.floor(at / cols));
    const inWord = (at: number): boolean => {
      const cell = at < 0 ? undefined : lineAt(at)?.getCell(at % cols);
      return !!cell && (cell.getWidth() === 0 || !WORD_BREAK.test(cell.getChars()));
    };
    const joins = (at: number): boolean => (at % cols > 0 || !!lineAt(at)?.isWrapped) && inWord(at - 1) && inWord(at);
    const span = { start: place, end: place + 1 };
    while (joins(span.start)) span.start--;
    while (joins(span.end)) span.end++;
    return span;
  }

  function select({ start, end }: Span): void {
    const { terminal } = props.view;
    active = true;
    if (end > start) terminal.select(start % terminal.cols, Math.floor(start / terminal.cols), end - start);
  }

  function extend(at: Point): void {
    const { element, navigation, terminal, cell } = props.view;
    const { left, right, top, bottom } = element.getBoundingClientRect();
    const past = (value: number, low: number, high: number): number =>
      Number(value > high - EDGE_PX) - Number(value < low + EDGE_PX);
    // A full-screen program would take scrolling for input, and repaint under the selection.
    const rows = terminal.buffer.active.type === "normal" ? past(at.y, top, bottom) : 0;
    navigation.drag({ x: past(at.x, left, right) * cell.width, y: rows * cell.height }, at);
    const place = placeAt(at, Math.round);
    select({ start: Math.min(anchor.start, place), end: Math.max(anchor.end, place) });
  }

  function follow(): void {
    if (!active) return;
    const { terminal, screen, element, cell } = props.view;
    const range = terminal.getSelectionPosition();
    active = range !== undefined;
    const [box, stage] = [screen, element.parentElement ?? element].map((part) => part.getBoundingClientRect());
    if (!range || !box || !stage) return void setEnds(undefined);
    const under = ({ x, y }: Point): Point => ({
      x: box.left - stage.left + x * cell.width,
      y: box.top - stage.top + (y - terminal.buffer.active.viewportY + 1) * cell.height,
    });
    setEnds({ start: under(range.start), end: under(range.end) });
  }

  function grab(end: keyof Span, event: PointerEvent & { currentTarget: HTMLElement }): void {
    const { terminal, cell } = props.view;
    const fixed = terminal.getSelectionPosition()?.[end === "start" ? "end" : "start"];
    if (!fixed) return;
    const place = fixed.y * terminal.cols + fixed.x;
    anchor = { start: place, end: place };
    const box = event.currentTarget.getBoundingClientRect();
    grip = { x: box.left + box.width / 2 - event.clientX, y: box.top - cell.height / 2 - event.clientY };
    event.currentTarget.setPointerCapture(event.pointerId);
  }

  onSettled(() => {
    const { terminal, gestures, element, lifetime } = props.view;
    gestures.listen({
      hold(at, phase) {
        if (phase === "move") return extend(at);
        anchor = wordAt(placeAt(at, Math.floor));
        select(anchor);
      },
      tap() {
        const wasActive = active;
        if (wasActive) terminal.clearSelection();
        return wasActive;
      },
    });
    terminal.onSelectionChange(follow);
    terminal.onRender(follow);
    element.addEventListener("scroll", follow, { signal: lifetime });
  });

  const handle = (end: keyof Span, at: () => Point): JSX.Element => (
    <div
      class="selection-handle"
      data-end={end}
      style={{ left: `${at().x}px`, top: `${at().y}px` }}
      onPointerDown={(event) => grab(end, event)}
      onPointerMove={({ buttons, clientX, clientY }) => buttons && extend({ x: clientX + grip.x, y: clientY + grip.y })}
    />
  );
  /** The buttons keep to the half of the pane that the selection does not end in. */
  const edge = (y: number): string => (y < props.view.element.clientHeight / 2 ? "bottom" : "top");
  return (
    <Show when={ends()}>
      {(at) => (
        <>
          {handle("start", () => at().start)}
          {handle("end", () => at().end)}
          <div
            class="selection-actions terminal-float"
            data-edge={edge(at().end.y)}
            role="toolbar"
            aria-label="Selection"
            onMouseDown={keepFocus}
          >
            <CopyButton
              variant="primary"
              text={() => props.view.terminal.getSelection()}
              onCopied={() => props.view.terminal.clearSelection()}
            />
            <Button variant="ghost" onClick={() => props.view.terminal.selectAll()}>
              Select all
            </Button>
          </div>
        </>
      )}
    </Show>
  );
}
