const LONGEST_UNFINISHED_BYTES = 3;

/**
 * Holds back a UTF-8 character that a frame cuts, because xterm loses one that is cut after a 0x80 byte.
 * A TextDecoder would draw invalid bytes as U+FFFD, where the engine's screen has nothing, and the two would drift.
 */
export class WholeCharacters {
  private held = new Uint8Array();

  take(frame: Uint8Array): Uint8Array {
    const bytes = new Uint8Array(this.held.length + frame.length);
    bytes.set(this.held);
    bytes.set(frame, this.held.length);

    const tail = bytes.subarray(-LONGEST_UNFINISHED_BYTES);
    const last = tail.subarray(tail.findLastIndex((byte) => leadingOnes(byte) !== 1));
    // A character's first byte has a leading one for each of its bytes.
    this.held = last.slice(0, leadingOnes(last[0] ?? 0) > last.length ? last.length : 0);
    return bytes.subarray(0, bytes.length - this.held.length);
  }
}

function leadingOnes(byte: number): number {
  return Math.clz32(~(byte << 24));
}
