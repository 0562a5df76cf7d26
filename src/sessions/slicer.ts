import type { Size } from "../screen/emulator.ts";
import type { Skip } from "../screen/fast-forward.ts";

const KIB = 1024;
/** About half a millisecond of parsing on a screen of the usual size. */
const SLICE = { bytes: 16 * KIB, leastBytes: 2 * KIB, usualCells: 200 * 60 };
/** Scanning is twenty times as quick. Only long lines need the most. */
const SCAN = { worthwhileBytes: 64 * KIB, leastBytes: 512 * KIB, mostBytes: 4096 * KIB };
const PARSED_AFTER_A_MISS = 256 * KIB;

/** Cuts a backlog into pieces that leave the event loop free: large ones to skip through, and small ones to parse. */
export class Slicer {
  /** The lines that replace the skipped ones end here. Until then the screen is not to be read. */
  wholeAt = 0;
  private mustParseUntil = 0;
  private scanBytes = SCAN.leastBytes;

  /** A few bytes can erase the whole screen, so a huge one takes them in smaller slices. */
  bytesToParse({ cols, rows }: Size): number {
    return Math.max(SLICE.leastBytes, Math.round(SLICE.bytes * Math.min(1, SLICE.usualCells / (cols * rows))));
  }

  /** Zero when the next bytes are to be parsed. */
  bytesToScan(offset: number, backlog: number): number {
    return offset >= this.mustParseUntil && this.isWorthScanning(backlog) ? this.scanBytes : 0;
  }

  isWorthScanning(backlog: number): boolean {
    return backlog >= SCAN.worthwhileBytes;
  }

  scanned(offset: number, length: number, { consumed, plain }: Skip): void {
    const mayGoOn = plain === length && length === this.scanBytes;
    const couldScanMore = this.scanBytes < SCAN.mostBytes;
    if (consumed > 0) this.wholeAt = offset + plain;
    if (!mayGoOn || (consumed === 0 && !couldScanMore)) {
      this.mustParseUntil = offset + Math.max(plain + 1, consumed > 0 ? 0 : PARSED_AFTER_A_MISS);
    }
    // What had to be kept is scanned again, so it should be the lesser part.
    this.scanBytes = Math.min(SCAN.mostBytes, Math.max(SCAN.leastBytes, 3 * (plain - consumed)));
  }
}
