const SUB_PATH = "/tools/vogt";
const TEXT = /html|javascript|json/;

/** A proxy that strips a sub-path, and can make an engine look like another build or version of itself. */
export class WebProxy {
  /** The path of every request so far, and the bearer that it came with. */
  readonly requests: { path: string; bearer: string | null }[] = [];
  passesSockets = true;
  toEngine = (path: string) => path;
  fromEngine = (text: string, _path: string) => text;
  private readonly server: Bun.Server;

  constructor(private readonly engine: { url: string }) {
    this.server = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      idleTimeout: 0,
      fetch: (request) => this.pass(request),
      websocket: {
        open(near) {
          const far = new WebSocket(near.data.url);
          near.data.far = new Promise((resolve) => far.addEventListener("open", () => resolve(far)));
          far.onmessage = ({ data }) => near.send(data);
          far.onclose = ({ code }) => near.close(code === 1006 ? 1011 : code);
        },
        message: async (near, message) => (await near.data.far).send(message),
        close: async (near) => (await near.data.far).close(),
      },
    });
  }

  get url() {
    return this.server.url.origin + SUB_PATH;
  }

  private async pass(request: Request) {
    const { pathname, search } = new URL(request.url);
    const path = pathname.slice(SUB_PATH.length);
    const { method, headers } = request;
    this.requests.push({ path, bearer: headers.get("authorization") });
    const url = this.engine.url + this.toEngine(path) + search;
    if (headers.has("upgrade")) {
      const passed = this.passesSockets && this.server.upgrade(request, { data: { url: url.replace("http", "ws") } });
      return passed ? undefined : new Response(null, { status: 400 });
    }
    try {
      const asked = new Headers(headers);
      asked.delete("if-none-match");
      asked.set("accept-encoding", "identity");
      const reply = await fetch(url, { method, headers: asked, body: request.body, signal: request.signal });
      if (!TEXT.test(reply.headers.get("content-type") ?? "")) return reply;
      return new Response(this.fromEngine(await reply.text(), path), reply);
    } catch {
      return new Response("Bad Gateway", { status: 502 });
    }
  }

  [Symbol.dispose]() {
    void this.server.stop(true);
  }
}
