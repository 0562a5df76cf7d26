// Skips output that would scroll out of the scrollback before anyone could read it.
//
//   … other sequences … CR [ skipped ] CR [ enough lines to replace every line held ] … other sequences …
//                       └──────────────────── one plain stretch ────────────────────┘
//
// A plain stretch holds only text, simple controls, SGR and erase-in-line. Besides its cells it can change only the
// cursor and the pen. The second CR settles the column, the kept lines settle the row, and the pen is replayed.
import type { Intake } from "./intake.ts";
import { type Core, SCROLLBACK_LINES } from "./xterm.ts";

const [LF, CR, SHIFT_OUT, SHIFT_IN, ESC] = [0x0a, 0x0d, 0x0e, 0x0f, 0x1b];
const [ZERO, SEMICOLON, ERASE_LINE, BRACKET, SGR] = [0x30, 0x3b, 0x4b, 0x5b, 0x6d];
/** C1 controls are encoded as this byte and one below 0xa0. */
const C1_LEAD = 0xc2;
/** Up to this many parameter bytes, in base 13, make an exact number. */
const MAX_KEYED_BYTES = 14;

const NEEDS_A_LOOK = new Uint8Array(256);
for (const byte of [SHIFT_OUT, SHIFT_IN, ESC, C1_LEAD]) NEEDS_A_LOOK[byte] = 1;

export type Skip = {
  /** How many of the bytes were dealt with. */
  consumed: number;
  /** How many from the start are a plain stretch. */
  plain: number;
  /** Nothing but the end of the bytes ended the stretch. */
  mayGoOn: boolean;
};

/**
 * Once the rest of the plain stretch has been fed, the result is that of `intake.feed` on all of it.
 * An earlier call found the first `knownPlain` bytes plain.
 */
export function fastForward(core: Core, intake: Intake, bytes: Uint8Array, knownPlain: number): Skip {
  if (!scrollsFreely(core)) return { consumed: 0, plain: 0, mayGoOn: false };
  const plain = plainUntil(bytes, knownPlain);
  const mayGoOn = isCutShort(bytes, plain);
  // One screenful to reach the bottom row from anywhere, then one line for each that the buffer holds.
  const skip = skippable(bytes.subarray(0, plain), SCROLLBACK_LINES + 2 * core.rows);
  if (!skip) return { consumed: 0, plain, mayGoOn };
  intake.feed(bytes.subarray(0, skip.from));
  if (!intake.betweenSequences || !scrollsFreely(core))
    return { consumed: skip.from, plain: skip.from, mayGoOn: false };
  intake.feed(penChanges(bytes.subarray(skip.from, skip.to)));
  return { consumed: skip.to, plain, mayGoOn };
}

function scrollsFreely({ buffers, rows }: Core): boolean {
  return (
    buffers.active === buffers.normal && buffers.normal.scrollTop === 0 && buffers.normal.scrollBottom === rows - 1
  );
}

function plainUntil(bytes: Uint8Array, start: number): number {
  const length = bytes.length;
  for (let i = start; i < length; i++) {
    const byte = bytes[i] as number;
    if (NEEDS_A_LOOK[byte] === 0) continue;
    if (byte === C1_LEAD && i + 1 < length && (bytes[i + 1] as number) >= 0xa0) continue;
    if (byte !== ESC || bytes[i + 1] !== BRACKET) return i;
    const final = parametersEnd(bytes, i + 2);
    if (bytes[final] !== SGR && bytes[final] !== ERASE_LINE) return i;
    i = final;
  }
  return length;
}

/** Whether the bytes from `at` on are too few to tell if they are plain. */
function isCutShort(bytes: Uint8Array, at: number): boolean {
  if (at + 1 >= bytes.length) return bytes[at] !== SHIFT_OUT && bytes[at] !== SHIFT_IN;
  return bytes[at] === ESC && bytes[at + 1] === BRACKET && parametersEnd(bytes, at + 2) === bytes.length;
}

function parametersEnd(bytes: Uint8Array, start: number): number {
  let i = start;
  while (i < bytes.length && (bytes[i] as number) >= ZERO && (bytes[i] as number) <= SEMICOLON) i++;
  return i;
}

/** A stretch may begin with the end of another sequence, so its first line is always parsed. */
function skippable(stretch: Uint8Array, keptLines: number): { from: number; to: number } | null {
  let cut = stretch.length;
  for (let lines = 0; lines < keptLines && cut > 0; ) if (stretch[--cut] === LF) lines++;
  const from = stretch.indexOf(CR) + 1;
  const to = stretch.lastIndexOf(CR, cut);
  return from > 0 && to > from ? { from, to } : null;
}

/** SGRs only assign, so it is enough to replay the last use of each distinct one since the last reset. */
function penChanges(skipped: Uint8Array): Uint8Array {
  // Nearly every key is small, and a table is several times quicker than a set.
  const seenSmall = new Uint8Array(13 ** 3);
  const seen = new Set<number>();
  const bounds: number[] = [];
  let size = 0;
  for (let i = skipped.lastIndexOf(ESC); i >= 0; i--) {
    if (skipped[i] !== ESC) continue;
    const final = parametersEnd(skipped, i + 2);
    if (skipped[final] !== SGR) continue;
    let key = 0;
    if (final - i - 2 > MAX_KEYED_BYTES) key = -1;
    else for (let j = i + 2; j < final; j++) key = key * 13 + (skipped[j] as number) - ZERO + 1;
    if (key >= seenSmall.length) {
      if (seen.has(key)) continue;
      seen.add(key);
    } else if (key >= 0) {
      if (seenSmall[key]) continue;
      seenSmall[key] = 1;
    }
    bounds.push(i, final + 1);
    size += final + 1 - i;
    if (startsWithReset(skipped, i + 2)) break;
  }
  const changes = new Uint8Array(size);
  for (let pair = 0; pair < bounds.length; pair += 2) {
    for (let i = (bounds[pair + 1] as number) - 1; i >= (bounds[pair] as number); i--)
      changes[--size] = skipped[i] as number;
  }
  return changes;
}

function startsWithReset(bytes: Uint8Array, parameters: number): boolean {
  let i = parameters;
  while (bytes[i] === ZERO) i++;
  return bytes[i] === SGR || bytes[i] === SEMICOLON;
}
