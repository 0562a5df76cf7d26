import type { Size } from "../screen/emulator.ts";
import type { Skip } from "../screen/fast-forward.ts";

const KIB = 1024;
/** The most takes about `ms` to parse on a screen of the usual size, once the parser is compiled. */
const SLICE = { leastBytes: 2 * KIB, mostBytes: 16 * KIB, usualCells: 200 * 60, ms: 0.5 };
/** Scanning is twenty times as quick. Only long lines need the most to be kept. */
const SCAN = { worthwhileBytes: 64 * KIB, freshBytes: 512 * KIB, mostKeptBytes: 4096 * KIB };
const PARSED_AFTER_A_MISS = 256 * KIB;

/** Cuts a backlog into pieces that leave the event loop free: large ones to skip through, and small ones to parse. */
export class Slicer {
  /** The lines that replace the skipped ones end here. Until then the screen is not to be read. */
  wholeAt = 0;
  private mustParseUntil = 0;
  private plainUntil = 0;
  private bytesPerMs = 0;

  /** A few bytes can erase the whole screen, so a huge one takes them in smaller slices. */
  bytesToParse({ cols, rows }: Size): number {
    const forSize = SLICE.mostBytes * Math.min(1, SLICE.usualCells / (cols * rows));
    return Math.max(SLICE.leastBytes, Math.round(Math.min(forSize, this.bytesPerMs * SLICE.ms)));
  }

  /** The parser starts ten times slower than it goes on. */
  parsed(bytes: number, tookMs: number): void {
    if (bytes >= SLICE.leastBytes) this.bytesPerMs = bytes / tookMs;
  }

  /** Zero when the next bytes are to be parsed. */
  bytesToScan(offset: number, backlog: number): number {
    const known = this.knownPlain(offset);
    if (offset < this.mustParseUntil || !this.isWorthScanning(backlog - known)) return 0;
    // What is known is read again with the rest, so it should be the lesser part.
    return known + Math.max(SCAN.freshBytes, known);
  }

  /** How many bytes from this offset on need no second scan. */
  knownPlain(offset: number): number {
    return Math.max(0, this.plainUntil - offset);
  }

  isWorthScanning(backlog: number): boolean {
    return backlog >= SCAN.worthwhileBytes;
  }

  /** Whether all of the backlog has been scanned, and more of the same would spare it the parser. */
  wantsMore(offset: number, backlog: number): boolean {
    return offset >= this.mustParseUntil && this.knownPlain(offset) > 0 && this.bytesToScan(offset, backlog) === 0;
  }

  scanned(offset: number, { consumed, plain, mayGoOn }: Skip): void {
    const hasGrown = plain > this.knownPlain(offset);
    this.plainUntil = offset + plain;
    if (consumed > 0) this.wholeAt = this.plainUntil;
    if (mayGoOn && hasGrown && plain - consumed < SCAN.mostKeptBytes) return;
    this.mustParseUntil = offset + Math.max(plain + 1, consumed > 0 ? 0 : PARSED_AFTER_A_MISS);
  }
}
