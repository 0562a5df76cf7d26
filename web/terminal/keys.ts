export type BarKey = "escape" | "tab" | "up" | "down" | "right" | "left";

const ARROW_FINALS = { up: "A", down: "B", right: "C", left: "D" };

export function encodeKey(key: BarKey, modes: { ctrl: boolean; applicationCursor: boolean }): string {
  if (key === "escape") return "\x1b";
  if (key === "tab") return "\t";
  if (modes.ctrl) return `\x1b[1;5${ARROW_FINALS[key]}`;
  return `\x1b${modes.applicationCursor ? "O" : "["}${ARROW_FINALS[key]}`;
}

/** What a key sends with Ctrl held. Text that has no control form is left as it is. */
export function withCtrl(text: string): string {
  return /^[ @-_a-z]$/.test(text) ? String.fromCharCode(text.charCodeAt(0) & 0x1f) : text;
}
