import "@xterm/xterm/css/xterm.css";
import { FitAddon } from "@xterm/addon-fit";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { type ITheme, Terminal } from "@xterm/xterm";
import { clampSize, FONT_SIZE_PX, type Size } from "./size.ts";

/** A session larger than the pane is drawn smaller, down to this. Past that the pane pans. */
const MIN_FONT_SIZE_PX = 10;
const SCROLLBACK_LINES = 10_000;
/** Cancels a half-received sequence, resets, and shows the cursor, which xterm's reset leaves hidden. */
const FULL_RESET = new TextEncoder().encode("\x18\x1bc\x1b[?25h");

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
    this.measure();
    this.scrollByTouch();
    lifetime.addEventListener("abort", () => this.terminal.dispose());
  }

  /** Runs once everything written so far is on the screen. */
  afterWrites(action: () => void): void {
    this.terminal.write("", () => this.lifetime.aborted || action());
  }

  reset(): void {
    this.terminal.write(FULL_RESET);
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
      if (lines !== 0) this.terminal.scrollLines(lines);
    };
    this.element.addEventListener("pointerdown", begin, options);
    this.element.addEventListener("pointermove", drag, options);
  }
}
