import { SerializeAddon } from "@xterm/addon-serialize";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal } from "@xterm/headless";

export type Size = { cols: number; rows: number };
export type ScreenView = {
  cols: number;
  rows: number;
  lines: string[];
  cursor: { row: number; col: number };
  title: string | null;
  alternate: boolean;
  bracketedPaste: boolean;
  applicationCursor: boolean;
  statusReports: string[];
  fingerprint: number | string;
};
export type Reply = { kind: string; text: string };

export class Emulator {
  private readonly terminal: Terminal;
  private readonly serializer = new SerializeAddon();
  private replies: Reply[] = [];
  private title: string | null = null;
  private scrolls = 0;

  constructor(size: Size) {
    this.terminal = new Terminal({ ...size, scrollback: 2000, allowProposedApi: true, logLevel: "off" });
    this.terminal.loadAddon(new Unicode11Addon());
    this.terminal.loadAddon(this.serializer);
    this.terminal.unicode.activeVersion = "11";
    this.terminal.onData((text) => this.replies.push({ kind: text.endsWith("R") ? "cursor-position" : "other", text }));
    this.terminal.onTitleChange((title) => (this.title = title));
    this.terminal.onScroll(() => this.scrolls++);
  }

  write(bytes: Uint8Array): Reply[] {
    this.replies = [];
    (this.terminal as unknown as { _core: { writeSync(data: Uint8Array): void } })._core.writeSync(bytes);
    return this.replies;
  }

  resize(size: Size): void {
    this.terminal.resize(size.cols, size.rows);
  }

  view(): ScreenView {
    const { cols, rows, modes } = this.terminal;
    const buffer = this.terminal.buffer.active;
    const lines = Array.from({ length: rows }, (_, row) => buffer.getLine(buffer.baseY + row)?.translateToString().trimEnd() ?? "");
    return {
      cols,
      rows,
      lines,
      cursor: { row: buffer.cursorY, col: Math.min(buffer.cursorX, cols - 1) },
      title: this.title,
      alternate: buffer.type === "alternate",
      bracketedPaste: modes.bracketedPasteMode,
      applicationCursor: modes.applicationCursorKeysMode,
      statusReports: [],
      fingerprint: `${this.scrolls}:${Bun.hash(lines.join("\n"))}`,
    };
  }

  scrollback(n: number): string[] {
    const buffer = this.terminal.buffer.normal;
    const count = Math.min(n, buffer.baseY);
    return Array.from({ length: count }, (_, i) => buffer.getLine(buffer.baseY - count + i)?.translateToString().trimEnd() ?? "");
  }

  frame(maxBytes = Number.POSITIVE_INFINITY): Uint8Array {
    const whole = Buffer.from(this.serializer.serialize());
    if (whole.length <= maxBytes) return whole;
    const screen = Buffer.from(this.serializer.serialize({ scrollback: 0 }));
    return screen.length <= maxBytes ? screen : new Uint8Array();
  }

  dispose(): void {
    this.terminal.dispose();
  }
}
