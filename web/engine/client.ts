import { EngineError, refusalOf } from "./refusal.ts";

const REQUEST_TIMEOUT_MS = 30_000;

/** One engine, as one credential sees it. Paths are relative, so the engine may live under a sub-path. */
export class EngineClient {
  constructor(
    readonly baseUrl: URL,
    /** Empty for a caller who has not signed in. */
    readonly token: string = "",
    /** Called when the engine rejects the credential, and for no other failure. */
    readonly onUnauthorized: (refusal: EngineError) => void = () => {},
  ) {}

  /** `limit` is a time in milliseconds, or a signal for a request that may take as long as it needs. */
  async request<Reply>(
    method: string,
    path: string,
    body?: unknown,
    limit: number | AbortSignal = REQUEST_TIMEOUT_MS,
  ): Promise<Reply> {
    const response = await this.fetch(path, {
      method,
      signal: typeof limit === "number" ? AbortSignal.timeout(limit) : limit,
      ...(body !== undefined && { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) }),
    });
    return response.status === 204 ? (undefined as Reply) : response.json();
  }

  async fetch(path: string, init: RequestInit): Promise<Response> {
    // A header cannot carry anything else, and fetch's own complaint would puzzle.
    if (/[^ -~]/.test(this.token)) throw new EngineError(401, "That is not a token.");
    const headers = new Headers(init.headers);
    if (this.token) headers.set("Authorization", `Bearer ${this.token}`);
    // A redirect could carry a password, or the bearer, to somebody else.
    const response = await fetch(this.locate(path), { ...init, headers, redirect: "error" }).catch(() => {
      throw new EngineError(0, "The engine cannot be reached.");
    });
    if (response.ok) return response;
    const refusal = await refusalOf(response);
    if (refusal.status === 401) this.onUnauthorized(refusal);
    throw refusal;
  }

  socket(path: string): WebSocket {
    const socket = new WebSocket(this.locate(path).replace(/^http/, "ws"));
    socket.binaryType = "arraybuffer";
    return socket;
  }

  /** A path may be built from what an engine sent, and the credential must still go nowhere else. */
  private locate(path: string): string {
    const { href } = new URL(path, this.baseUrl);
    if (!href.startsWith(this.baseUrl.href)) throw new EngineError(400, "That address is not this engine's.");
    return href;
  }
}
