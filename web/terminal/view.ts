import "@xterm/xterm/css/xterm.css";
import { FitAddon } from "@xterm/addon-fit";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { type ITheme, Terminal } from "@xterm/xterm";
import { installGuards } from "../../src/screen/guards.ts";
import type { Core } from "../../src/screen/xterm.ts";
import { clampSize, FONT_SIZE_PX, type Size } from "./size.ts";
import { WholeCharacters } from "./whole-characters.ts";

/** A session larger than the pane is drawn smaller, down to this. Past that the pane pans. */
const MIN_FONT_SIZE_PX = 10;
const SCROLLBACK_LINES = 10_000;
/**
 * Cancels a half-received sequence and resets. xterm's reset leaves a hidden cursor hidden, and it draws none at all
 * until it has had focus or switched buffers.
 */
const FULL_RESET = new TextEncoder().encode("\x18\x1b[?47l\x1bc\x1b[?25h");
const HIDE_CURSOR = "\x18\x1b[?25l";

/** Dark in both themes, because the engine tells programs that the background is dark. */
const THEME: ITheme = {
  background: "#0f1013",
  foreground: "#dcdde3",
  cursor: "#b4b7ff",
  cursorAccent: "#0f1013",
  selectionBackground: "#5458dc66",
  black: "#26282f",
  red: "#f7707c",
  green: "#5fd096",
  yellow: "#ebc06a",
  blue: "#74a3ff",
  magenta: "#c494f7",
  cyan: "#5ccfdd",
  white: "#c6c8d1",
  brightBlack: "#787b88",
  brightRed: "#ff959e",
  brightGreen: "#8ae6b4",
  brightYellow: "#f7d794",
  brightBlue: "#9dbeff",
  brightMagenta: "#d9b6ff",
  brightCyan: "#8ce3ed",
  brightWhite: "#ffffff",
};

/** xterm measures its cells once, so the font has to be there first. Without it, the fallback font serves. */
export async function loadTerminalFont(): Promise<void> {
  await Promise.allSettled([document.fonts.load(`${FONT_SIZE_PX}px "JetBrains Mono"`)]);
}

/** Draws a session at the session's size, inside a pane of any size. */
export class View {
  readonly terminal: Terminal;
  /** What the pane would hold at the normal font size. */
  ownSize: Size = { cols: 80, rows: 24 };
  private readonly fit = new FitAddon();
  private characters = new WholeCharacters();

  constructor(
    private readonly element: HTMLElement,
    private readonly lifetime: AbortSignal,
  ) {
    this.terminal = new Terminal({
      allowProposedApi: true,
      fontFamily: getComputedStyle(element).getPropertyValue("--font-mono"),
      fontSize: FONT_SIZE_PX,
      scrollback: SCROLLBACK_LINES,
      theme: THEME,
    });
    this.terminal.loadAddon(this.fit);
    this.terminal.loadAddon(new Unicode11Addon());
    this.terminal.unicode.activeVersion = "11";
    this.terminal.open(element);
    this.guard();
    this.measure();
    this.scrollByTouch();
    lifetime.addEventListener("abort", () => this.terminal.dispose());
  }

  write(bytes: Uint8Array, drawn?: () => void): void {
    this.terminal.write(this.characters.take(bytes), drawn);
  }

  /** Runs once everything written so far is on the screen. */
  afterWrites(action: () => void): void {
    this.terminal.write("", () => this.lifetime.aborted || action());
  }

  reset(): void {
    this.characters = new WholeCharacters();
    this.terminal.write(FULL_RESET);
  }

  hideCursor(): void {
    this.terminal.write(HIDE_CURSOR);
  }

  resize(size: Size): void {
    this.terminal.resize(size.cols, size.rows);
    this.scale();
  }

  measure(): void {
    this.terminal.options.fontSize = FONT_SIZE_PX;
    const proposed = this.fit.proposeDimensions();
    if (proposed && Number.isFinite(proposed.cols + proposed.rows)) this.ownSize = clampSize(proposed);
  }

  scale(): void {
    const ratio = Math.min(1, this.ownSize.cols / this.terminal.cols, this.ownSize.rows / this.terminal.rows);
    this.terminal.options.fontSize = Math.max(MIN_FONT_SIZE_PX, Math.floor(FONT_SIZE_PX * ratio * 2) / 2);
  }

  /** Pans down to the cursor's row, when the session is taller than the pane. */
  revealCursor(): void {
    const rowsAbove = this.terminal.buffer.active.cursorY + 2;
    this.element.scrollTop = rowsAbove * this.rowHeight() - this.element.clientHeight;
  }

  /** Output that would hang or break the engine's emulator would do the same to this one. */
  private guard(): void {
    installGuards((this.terminal as unknown as { _core: Core })._core);
    // The repaired "erase above" does not mark its rows for drawing.
    this.terminal.parser.registerCsiHandler({ final: "J" }, ([part]) => {
      if (part === 1) this.terminal.refresh(0, this.terminal.rows - 1);
      return false;
    });
  }

  private rowHeight(): number {
    return (this.element.querySelector(".xterm-screen")?.clientHeight ?? 0) / this.terminal.rows || FONT_SIZE_PX;
  }

  /** xterm 6 ignores touch. A vertical drag pans the pane to its edge, then moves through the scrollback. */
  private scrollByTouch(): void {
    const options = { signal: this.lifetime };
    let lastY = 0;
    let leftOverPx = 0;
    const begin = (event: PointerEvent): void => {
      lastY = event.clientY;
      leftOverPx = 0;
    };
    const drag = (event: PointerEvent): void => {
      if (event.pointerType !== "touch" || !event.isPrimary) return;
      leftOverPx += lastY - event.clientY;
      lastY = event.clientY;
      const { viewportY, baseY } = this.terminal.buffer.active;
      if (viewportY === baseY) {
        const before = this.element.scrollTop;
        this.element.scrollTop += leftOverPx;
        leftOverPx -= this.element.scrollTop - before;
      }
      const lines = Math.trunc(leftOverPx / this.rowHeight());
      leftOverPx -= lines * this.rowHeight();
      if (lines !== 0) this.scroll(lines, event);
    };
    this.element.addEventListener("pointerdown", begin, options);
    this.element.addEventListener("pointermove", drag, options);
  }

  /** A full-screen program has no scrollback. One that listens to the mouse scrolls itself, on a turn of the wheel. */
  private scroll(lines: number, { clientX, clientY }: PointerEvent): void {
    if (this.terminal.buffer.active.type === "normal") {
      this.terminal.scrollLines(lines);
    } else if (["vt200", "drag", "any"].includes(this.terminal.modes.mouseTrackingMode)) {
      const turn = { deltaY: lines, deltaMode: WheelEvent.DOM_DELTA_LINE, clientX, clientY };
      this.terminal.element?.dispatchEvent(new WheelEvent("wheel", turn));
    }
  }
}
