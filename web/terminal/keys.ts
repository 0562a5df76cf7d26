export type Modifier = "ctrl" | "alt" | "shift";
/** A modifier that is tapped holds for one key. Tapped again, it holds until a third tap. */
export type Sticky = Partial<Record<Modifier, "once" | "locked">>;

const CURSOR_FINALS = { up: "A", down: "B", right: "C", left: "D", home: "H", end: "F" };
const PAGE_CODES = { pageUp: 5, pageDown: 6 };
const PLAIN = { escape: "\x1b", tab: "\t", backTab: "\x1b[Z", enter: "\r", interrupt: "\x03", slash: "/" };

export type BarKey = keyof typeof CURSOR_FINALS | keyof typeof PAGE_CODES | keyof typeof PLAIN;

export function afterTap(sticky: Sticky, modifier: Modifier): Sticky {
  const held = sticky[modifier];
  return { ...sticky, [modifier]: held === "locked" ? undefined : held ? "locked" : "once" };
}

export function afterKey(sticky: Sticky): Sticky {
  return Object.fromEntries(Object.entries(sticky).filter(([, held]) => held === "locked"));
}

function isIn<Table extends object>(table: Table, key: PropertyKey): key is keyof Table {
  return key in table;
}

export function encodeKey(key: BarKey, sticky: Sticky, applicationCursor: boolean): string {
  if (isIn(PLAIN, key)) return withModifiers(PLAIN[key], sticky);
  const bits = (sticky.shift ? 1 : 0) + (sticky.alt ? 2 : 0) + (sticky.ctrl ? 4 : 0);
  const parameter = bits > 0 ? `;${bits + 1}` : "";
  if (isIn(PAGE_CODES, key)) return `\x1b[${PAGE_CODES[key]}${parameter}~`;
  if (parameter) return `\x1b[1${parameter}${CURSOR_FINALS[key]}`;
  return `\x1b${applicationCursor ? "O" : "["}${CURSOR_FINALS[key]}`;
}

/** What one key sends with these held. Longer text is left as it is. */
export function withModifiers(text: string, { ctrl, alt, shift }: Sticky): string {
  if (!/^.$/su.test(text)) return text;
  if (shift && text === "\t") return PLAIN.backTab;
  // Shift+Enter has no code of its own. Agents take Alt+Enter for a new line.
  const prefix = alt || (shift && text === "\r") ? "\x1b" : "";
  if (ctrl && /^[ @-_a-z]$/.test(text)) return prefix + String.fromCharCode(text.charCodeAt(0) & 0x1f);
  return prefix + (shift ? text.toUpperCase() : text);
}

/** Escape could end a bracketed paste early, and have the rest run as keys. */
export function withoutEscapes(text: string): string {
  return text.replaceAll("\x1b", "");
}
