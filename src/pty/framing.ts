/** A frame is two little-endian 32-bit lengths, a JSON header of the first length, and a body of the second. */

const PREFIX_BYTES = 8;
const MAX_FRAME_BYTES = 64 * 1024 * 1024;

export const NO_BYTES: Uint8Array = new Uint8Array(0);

export function encodeFrame(header: object, body: Uint8Array = NO_BYTES): Buffer {
  const json = JSON.stringify(header);
  const headerBytes = Buffer.byteLength(json);
  const frame = Buffer.allocUnsafe(PREFIX_BYTES + headerBytes + body.length);
  frame.writeUInt32LE(headerBytes, 0);
  frame.writeUInt32LE(body.length, 4);
  frame.write(json, PREFIX_BYTES);
  frame.set(body, PREFIX_BYTES + headerBytes);
  return frame;
}

export class FrameDecoder<Header> {
  private parts: Buffer[] = [];
  private held = 0;
  private needed = PREFIX_BYTES;

  constructor(private readonly onFrame: (header: Header, body: Buffer) => void) {}

  /** Throws on a stream that is not frames; the connection is then beyond use. */
  push(chunk: Buffer): void {
    this.parts.push(chunk);
    this.held += chunk.length;
    if (this.held < this.needed) return;
    const data = this.parts.length === 1 ? chunk : Buffer.concat(this.parts, this.held);
    let start = 0;
    for (;;) {
      this.needed = PREFIX_BYTES;
      if (data.length - start < PREFIX_BYTES) break;
      const bodyStart = start + PREFIX_BYTES + data.readUInt32LE(start);
      const end = bodyStart + data.readUInt32LE(start + 4);
      this.needed = end - start;
      if (this.needed > MAX_FRAME_BYTES) throw new Error(`a frame of ${this.needed} bytes is over the limit`);
      if (end > data.length) break;
      this.onFrame(JSON.parse(data.toString("utf8", start + PREFIX_BYTES, bodyStart)), data.subarray(bodyStart, end));
      start = end;
    }
    this.held = data.length - start;
    this.parts = this.held > 0 ? [data.subarray(start)] : [];
  }
}

/** Writes whole frames to a socket that may take only part of one. */
export class FrameWriter {
  private queue: Buffer[] = [];
  private queued = 0;

  constructor(private readonly socket: { write(data: Uint8Array): number }) {}

  get queuedBytes(): number {
    return this.queued;
  }

  send(header: object, body?: Uint8Array): void {
    const frame = encodeFrame(header, body);
    this.queue.push(frame);
    this.queued += frame.length;
    if (this.queue.length === 1) this.flush();
  }

  /** Call when the socket can take more. */
  flush(): void {
    let sent = 0;
    for (const frame of this.queue) {
      const written = Math.max(0, this.socket.write(frame));
      this.queued -= written;
      if (written < frame.length) {
        this.queue[sent] = frame.subarray(written);
        break;
      }
      sent++;
    }
    this.queue.splice(0, sent);
  }
}
