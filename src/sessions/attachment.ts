import { Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import type { Authenticate } from "../platform/access.ts";
import { authorize } from "../platform/dispatcher.ts";
import { messageOf, Refusal } from "../platform/errors.ts";
import type { Log } from "../platform/log.ts";
import type { SocketHandler, SocketRoute } from "../platform/socket.ts";
import { firstProblem, validate } from "../platform/validate.ts";
import { classifyReply } from "../screen/replies.ts";
import { type AuthFrame, CLOSE_AUTH_TIMEOUT, CLOSE_NO_SESSION, CLOSE_UNAUTHORIZED } from "./attach-frames.ts";
import { typeInto } from "./input.ts";
import { Cols, Rows } from "./model.ts";
import type { SessionRegistry } from "./registry.ts";
import type { Session } from "./session.ts";
import { Viewer, type ViewerSocket } from "./viewer.ts";

const AUTH_TIMEOUT_MS = 5000;
const CLOSE_INTERNAL_ERROR = 1011;
const CLOSE_TRY_LATER = 1013;
/** What a client may send between its auth frame and the verdict on it. */
const MAX_EARLY_BYTES = 2 * 1024 * 1024;
const MAX_CLOSE_REASON_CHARS = 120;

const Count = Type.Integer({ minimum: 0 });
const Auth = Type.Object({
  type: Type.Literal("auth"),
  token: Type.String(),
  resume_from: Type.Optional(Type.Integer()),
  snapshot_tail_bytes: Type.Optional(Count),
  window_bytes: Type.Optional(Type.Integer({ minimum: 1 })),
});
const Size = Type.Object({ cols: Cols, rows: Rows });

export type AttachParts = { registry: SessionRegistry; authenticate: Authenticate; log: Log };

type Message = string | Uint8Array;
type Attached = { session: Session; viewer: Viewer; acknowledges: boolean };

export function attachRoute(parts: AttachParts): SocketRoute {
  return {
    id: "session.attach",
    summary: "Stream a session's output and type into it",
    path: "/api/sessions/:id/attach",
    access: "sessions",
    open: (socket, { id = "" }, queryToken) => new Attachment(parts, socket, id, queryToken),
  };
}

/** One attach WebSocket: its sign-in, then its input and control frames. */
class Attachment implements SocketHandler {
  private attached: Attached | undefined;
  /** Set from the auth frame until the verdict. */
  private early: Message[] | undefined;
  private earlyBytes = 0;
  private closed = false;
  private lastCursorQueryMatched = 0;
  private readonly authTimer: Timer;

  constructor(
    private readonly parts: AttachParts,
    private readonly socket: ViewerSocket,
    private readonly sessionId: string,
    queryToken: string | undefined,
  ) {
    this.authTimer = setTimeout(() => socket.close(CLOSE_AUTH_TIMEOUT, "no auth frame"), AUTH_TIMEOUT_MS);
    if (queryToken !== undefined) void this.signIn({ type: "auth", token: queryToken });
  }

  message(message: Message): void {
    if (this.attached) {
      if (typeof message !== "string") this.type(this.attached, message);
      else if (!this.control(this.attached, message)) this.type(this.attached, Buffer.from(message));
    } else if (!this.early) {
      void this.signIn(typeof message === "string" ? parseObject(message) : undefined);
    } else {
      this.earlyBytes += message.length + 1;
      if (this.earlyBytes > MAX_EARLY_BYTES) this.socket.close(CLOSE_TRY_LATER, "too much input before the snapshot");
      else this.early.push(message);
    }
  }

  drain(): void {
    this.attached?.viewer.pump();
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.authTimer);
    this.attached?.viewer.close();
  }

  private async signIn(frame: unknown): Promise<void> {
    clearTimeout(this.authTimer);
    const early: Message[] = [];
    this.early = early;
    try {
      if (!frame) throw new Refusal("unauthorized", "the first frame must be an auth frame");
      const auth: AuthFrame = validate(Auth, frame, "the auth frame");
      authorize(await this.parts.authenticate(auth.token), "sessions");
      if (this.closed) return;
      const session = this.parts.registry.get(this.sessionId);
      const viewer = new Viewer(session, this.socket, auth, (error) => this.fail(error));
      this.attached = { session, viewer, acknowledges: auth.window_bytes !== undefined };
      for (const message of early.splice(0)) this.message(message);
    } catch (error) {
      this.fail(error);
    }
  }

  private fail(error: unknown): void {
    if (!(error instanceof Refusal)) {
      this.parts.log.error({ err: error, session_id: this.sessionId }, "an attached socket failed");
      this.socket.close(CLOSE_INTERNAL_ERROR, "internal error");
      return;
    }
    const code = error.status === 404 ? CLOSE_NO_SESSION : error.status >= 500 ? CLOSE_TRY_LATER : CLOSE_UNAUTHORIZED;
    this.socket.close(code, error.message.replace(/[^ -~]/g, "?").slice(0, MAX_CLOSE_REASON_CHARS));
  }

  /** False when the text is not a control frame, and so is input. */
  private control({ session, viewer, acknowledges }: Attached, text: string): boolean {
    const frame = parseObject(text);
    switch (frame?.type) {
      case "resize": {
        const refuse = (cause: string): void => viewer.send({ type: "input-refused", reason: `resize: ${cause}` });
        if (!Value.Check(Size, frame)) refuse(firstProblem(Size, frame, "size") ?? "");
        else session.terminal.resize(frame.cols, frame.rows).catch((error) => refuse(messageOf(error)));
        return true;
      }
      case "ping":
        viewer.pump();
        viewer.send({ type: "pong", id: typeof frame.id === "number" ? frame.id : 0, pos: viewer.position });
        return true;
      case "ack":
        if (acknowledges && Value.Check(Count, frame.bytes)) viewer.acknowledge(frame.bytes);
        return acknowledges;
      case "auth":
        // A repeated one is dropped: typing it would put the token on the screen.
        return true;
      default:
        return false;
    }
  }

  private type(attached: Attached, bytes: Uint8Array): void {
    if (this.isAnsweredAlready(attached, bytes)) return;
    typeInto(attached.session, { bytes }).catch((error) => {
      attached.viewer.send({
        type: "input-refused",
        reason: error instanceof Refusal ? error.detail : messageOf(error),
      });
    });
  }

  /** Whether this is the client's terminal answering a query, which the engine has done or will do. */
  private isAnsweredAlready({ session, viewer }: Attached, bytes: Uint8Array): boolean {
    const reply = classifyReply(bytes);
    if (reply !== "cursor-position") return reply === "unambiguous";
    // It reads the same as Shift-F3, so it is a reply only as often as this viewer was shown the query.
    void session.screen.catchUp();
    const query = session.screen.cursorQueries.find(
      ({ seq, offset }) => seq > this.lastCursorQueryMatched && offset > viewer.rawFrom,
    );
    if (query) this.lastCursorQueryMatched = query.seq;
    return query !== undefined;
  }
}

function parseObject(text: string): Record<string, unknown> | undefined {
  if (!text.trimStart().startsWith("{")) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
