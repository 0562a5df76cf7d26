import type { Socket } from "bun";
import { FrameWriter } from "../framing.ts";
import type { Chunk } from "../log/segments.ts";
import type { HostMessage } from "../protocol.ts";

const MAX_QUEUED_OUTPUT_BYTES = 2 * 1024 * 1024;

/** The host's side of its connection. Output never queues without bound: an engine that lags reads the log. */
export class EngineLink {
  private readonly writer: FrameWriter;
  /** For each terminal whose output was held back, where that output ends. */
  private readonly withheld = new Map<string, number>();

  constructor(readonly socket: Socket<unknown>) {
    this.writer = new FrameWriter(socket);
  }

  send(message: HostMessage, body?: Uint8Array): void {
    this.writer.send(message, body);
  }

  sendOutput(id: string, { offset, bytes }: Chunk): void {
    if (this.writer.queuedBytes > MAX_QUEUED_OUTPUT_BYTES) {
      this.withheld.set(id, offset + bytes.length);
      return;
    }
    this.withheld.delete(id);
    this.send({ type: "output", id, offset }, bytes);
  }

  drained(): void {
    this.writer.flush();
    if (this.writer.queuedBytes > 0) return;
    for (const [id, offset] of this.withheld) this.send({ type: "output", id, offset });
    this.withheld.clear();
  }
}
