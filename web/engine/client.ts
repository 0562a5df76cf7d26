const REQUEST_TIMEOUT_MS = 30_000;

/** The engine's refusal, in its own words. `status` is 0 when it could not be reached. */
export class EngineError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** One engine, as one credential sees it. Paths are relative, so the engine may live under a sub-path. */
export class EngineClient {
  constructor(
    readonly baseUrl: URL,
    readonly token: string,
    /** Called when the engine rejects the credential, and for no other failure. */
    readonly onUnauthorized: () => void = () => {},
  ) {}

  async request<Reply>(method: string, path: string, body?: unknown): Promise<Reply> {
    const response = await this.fetch(path, {
      method,
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
      ...(body !== undefined && { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) }),
    });
    return response.json();
  }

  async fetch(path: string, init: RequestInit): Promise<Response> {
    const headers = new Headers(init.headers);
    headers.set("Authorization", `Bearer ${this.token}`);
    const response = await fetch(new URL(path, this.baseUrl), { ...init, headers }).catch(() => {
      throw new EngineError(0, "The engine cannot be reached.");
    });
    if (response.ok) return response;
    if (response.status === 401) this.onUnauthorized();
    // A proxy in front of the engine answers in its own format.
    const refusal: { error?: string } = await response.json().catch(() => ({}));
    throw new EngineError(response.status, refusal.error ?? `The engine answered with status ${response.status}.`);
  }

  socket(path: string): WebSocket {
    const socket = new WebSocket(new URL(path, this.baseUrl).href.replace(/^http/, "ws"));
    socket.binaryType = "arraybuffer";
    return socket;
  }
}
