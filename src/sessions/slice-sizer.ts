import type { Size } from "../screen/emulator.ts";

/**
 * Chooses how much output the emulator gets in one write. It can skip only within a large slice, and only a small one
 * leaves the event loop free when it cannot. So a backlog goes in large slices while it looks like a log and they prove
 * quick. A wrong guess costs time, never a wrong screen.
 */

export const SMALL_SLICE_BYTES = 32 * 1024;
export const LARGE_SLICE_BYTES = 4 * 1024 * 1024;

const MIN_SLICE_BYTES = 2048;
const USUAL_CELLS = 200 * 60;

const SAMPLE_BYTES = 16 * 1024;
const MIN_SAMPLE_LINES = 16;
/** A whole sequence other than a colour or an erase in line. */
const MOVES_OR_SETS = /\x1b(?:[^[]|\[[\d:;]*[^\d:;mK])/;

/** A large slice that takes longer was not skipped, as in a scroll region. Slices then stay small for a while. */
const SLOW_SLICE_CPU_MS = 50;
const BACK_OFF_MS = 5000;

export class SliceSizer {
  private looksLikeLog = false;
  private smallUntil = 0;
  private smallLimit = SMALL_SLICE_BYTES;

  get expectsToSkip(): boolean {
    return this.looksLikeLog && performance.now() >= this.smallUntil;
  }

  /** A few bytes can erase the whole screen, so a huge one takes them in smaller slices. */
  limit({ cols, rows }: Size): number {
    this.smallLimit = Math.max(
      MIN_SLICE_BYTES,
      Math.round(SMALL_SLICE_BYTES * Math.min(1, USUAL_CELLS / (cols * rows))),
    );
    return this.expectsToSkip ? LARGE_SLICE_BYTES : this.smallLimit;
  }

  /** Runs `parse` on a slice, and learns from it what the next is likely to be. */
  observe<Result>(slice: Uint8Array, parse: () => Result): Result {
    if (slice.length < Math.min(SAMPLE_BYTES, this.smallLimit)) {
      this.looksLikeLog = false;
      return parse();
    }
    const sample = Buffer.from(slice.subarray(-SAMPLE_BYTES)).toString("latin1");
    this.looksLikeLog = !MOVES_OR_SETS.test(sample) && sample.split("\n", MIN_SAMPLE_LINES).length === MIN_SAMPLE_LINES;
    // CPU time, so that a busy machine does not pass for output that cannot be skipped.
    const before = process.cpuUsage();
    const result = parse();
    const { user, system } = process.cpuUsage(before);
    const slow = slice.length > SMALL_SLICE_BYTES && (user + system) / 1000 > SLOW_SLICE_CPU_MS;
    if (slow) this.smallUntil = performance.now() + BACK_OFF_MS;
    return result;
  }
}
