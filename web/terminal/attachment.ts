/**
 * One viewer's link to a session, across any number of sockets.
 *
 * `position` is the offset of the next byte of output. A new socket resumes from it, so nothing is missed or
 * repeated. A snapshot with `reset` is a drawing of the screen, not part of the stream: until it is whole there is
 * no position, and a socket lost meanwhile starts afresh.
 *
 * Output is acknowledged once it has been drawn, so at most a window of it ever waits in the browser.
 * Input is sent now or reported as lost, never queued: keys replayed later would land on a different screen.
 */
import type * as wire from "../../src/sessions/attach-frames.ts";
import type { EngineClient } from "../engine/client.ts";
import { EngineError } from "../engine/refusal.ts";
import { onDeviceWake, Retry } from "../engine/retry.ts";
import { sessionPath } from "../engine/sessions.ts";
import { watchAttention } from "./attention.ts";
import type { Size } from "./size.ts";

const CLOSE_UNAUTHORIZED: typeof wire.CLOSE_UNAUTHORIZED = 4401;
const CLOSE_NO_SESSION: typeof wire.CLOSE_NO_SESSION = 4404;

const MAX_INPUT_FRAME_BYTES = 64 * 1024;
/** Drawn in a fraction of a second, so the effect of Ctrl-C is not stuck behind it. */
const WINDOW_BYTES = 256 * 1024;
const REPLAY_BYTES = 1024 * 1024;
/** A quiet socket is pinged after one beat, and given up after two more. */
const BEAT_MS = 5000;
const DEAD_AFTER_BEATS = 3;

export type LinkState = "connecting" | "live" | "reconnecting" | "asleep" | "gone" | "forbidden";

export type AttachmentListener = {
  reset(): void;
  resize(size: Size): void;
  output(bytes: Uint8Array, drawn: () => void): void;
  state(state: LinkState): void;
  exit(code: number): void;
  refused(reason: string): void;
  /** The socket died with no sign that the last input arrived. */
  inputInDoubt(): void;
};

export class Attachment {
  private socket: WebSocket | undefined;
  private accepted = false;
  private position: number | undefined;
  private snapshotEnd = 0;
  private drawnBytes = 0;
  private quietBeats = 0;
  private unsentAtLastBeat = 0;
  private inputUnanswered = false;
  private readonly retry: Retry;
  private readonly isLooking: () => boolean;

  constructor(
    private readonly client: EngineClient,
    private readonly sessionId: string,
    private readonly listener: AttachmentListener,
    lifetime: AbortSignal,
  ) {
    this.retry = new Retry(() => this.connect(), lifetime);
    this.isLooking = watchAttention(() => this.reportPresence(), lifetime);
    const heartbeat = setInterval(() => this.beat(), BEAT_MS);
    onDeviceWake(() => this.probe(), lifetime);
    lifetime.addEventListener("abort", () => {
      clearInterval(heartbeat);
      this.release();
    });
    this.connect();
  }

  /** False when there is no connection, and nothing was sent. */
  type(bytes: Uint8Array<ArrayBuffer>): boolean {
    if (!this.ready) return false;
    for (let start = 0; start < bytes.length; start += MAX_INPUT_FRAME_BYTES) {
      this.socket?.send(bytes.subarray(start, start + MAX_INPUT_FRAME_BYTES));
    }
    this.inputUnanswered = true;
    return true;
  }

  /** False when there is no connection, and nothing was sent. */
  requestSize(size: Size): boolean {
    this.send({ type: "resize", ...size });
    return this.ready;
  }

  /** Starts over on a new socket, from a drawing of the screen. */
  attachAfresh(): void {
    this.release();
    this.position = undefined;
    this.listener.state("connecting");
    this.connect();
  }

  private get ready(): boolean {
    return this.accepted && this.socket?.readyState === WebSocket.OPEN;
  }

  private send(frame: wire.ClientFrame): void {
    if (this.ready || frame.type === "auth") this.socket?.send(JSON.stringify(frame));
  }

  private connect(): void {
    // A retry may come due after `attachAfresh`.
    if (this.socket) return;
    const socket = this.client.socket(`${sessionPath(this.sessionId)}/attach`);
    this.socket = socket;
    this.quietBeats = 0;
    socket.onopen = () =>
      this.send({
        type: "auth",
        token: this.client.token,
        resume_from: this.position,
        snapshot_tail_bytes: REPLAY_BYTES,
        window_bytes: WINDOW_BYTES,
      });
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      this.quietBeats = 0;
      if (socket.bufferedAmount === 0) this.inputUnanswered = false;
      if (typeof data === "string") this.onFrame(JSON.parse(data));
      else this.onOutput(socket, new Uint8Array(data));
    };
    socket.onclose = ({ code, reason }) => this.onLost(code, reason);
  }

  private onOutput(socket: WebSocket, bytes: Uint8Array): void {
    if (this.position !== undefined) this.position += bytes.length;
    this.listener.output(bytes, () => {
      // Each socket has its own window.
      if (socket !== this.socket) return;
      if (this.drawnBytes === 0) queueMicrotask(() => this.acknowledge());
      this.drawnBytes += bytes.length;
    });
  }

  private acknowledge(): void {
    if (this.drawnBytes > 0) this.send({ type: "ack", bytes: this.drawnBytes });
    this.drawnBytes = 0;
  }

  private onFrame(frame: wire.ServerFrame): void {
    switch (frame.type) {
      case "snapshot-start":
        this.accepted = true;
        this.snapshotEnd = frame.scrollback_pos;
        if (frame.reset) {
          this.position = undefined;
          this.listener.reset();
        }
        this.listener.resize({ cols: frame.cols, rows: frame.rows });
        break;
      case "snapshot-done":
        this.position = this.snapshotEnd;
        this.retry.succeeded();
        this.reportPresence();
        this.listener.state("live");
        break;
      case "resize":
        this.listener.resize({ cols: frame.cols, rows: frame.rows });
        break;
      case "exit":
        this.listener.exit(frame.exit_code);
        break;
      case "hibernated":
        this.release();
        this.listener.state("asleep");
        break;
      case "input-refused":
        this.listener.refused(frame.reason);
        break;
    }
  }

  private beat(): void {
    if (!this.socket) return;
    // A ping waits behind a long paste, but an upload that moves is proof of life too.
    const unsent = this.socket.bufferedAmount;
    this.quietBeats = unsent < this.unsentAtLastBeat ? 1 : this.quietBeats + 1;
    this.unsentAtLastBeat = unsent;
    if (this.quietBeats >= DEAD_AFTER_BEATS) this.onLost();
    else this.send({ type: "ping" });
    this.reportPresence();
  }

  /** The engine sends no notifications of a session to someone who is looking at it. */
  private reportPresence(): void {
    this.send({ type: "presence", looking: this.isLooking() });
  }

  /** A device that slept often holds a dead socket, so it gets less time to answer. */
  private probe(): void {
    this.quietBeats = Math.max(this.quietBeats, 1);
    this.send({ type: "ping" });
  }

  private onLost(code?: number, reason = ""): void {
    const wasAccepted = this.accepted;
    this.release();
    if (code === CLOSE_NO_SESSION) {
      this.listener.state("gone");
      return;
    }
    // The one code stands for both 401 and 403, and the reason opens with which.
    if (code === CLOSE_UNAUTHORIZED && reason.startsWith("unauthorized")) {
      this.client.onUnauthorized(new EngineError(401, reason));
      return;
    }
    // An open socket is closed when any capability goes, so only a refused new one settles the matter.
    if (code === CLOSE_UNAUTHORIZED && !wasAccepted) {
      this.listener.state("forbidden");
      return;
    }
    if (this.inputUnanswered) this.listener.inputInDoubt();
    this.inputUnanswered = false;
    this.listener.state("reconnecting");
    this.retry.schedule();
  }

  private release(): void {
    if (!this.socket) return;
    this.socket.onopen = this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
    this.socket = undefined;
    this.accepted = false;
    this.drawnBytes = 0;
  }
}
