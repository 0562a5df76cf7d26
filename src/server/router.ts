import { Type } from "@sinclair/typebox";
import { Elysia } from "elysia";
import { ANONYMOUS, type Gate } from "../platform/access.ts";
import type { Dispatcher } from "../platform/dispatcher.ts";
import { codeOf, messageOf, Refusal } from "../platform/errors.ts";
import { jsonBodyOf } from "../platform/json-body.ts";
import type { Log } from "../platform/log.ts";
import { machineFaultOf } from "../platform/machine-faults.ts";
import { bearerOf, type Dialect, type Operation, operation } from "../platform/operation.ts";
import type { SocketRoute } from "../platform/socket.ts";
import { describeOperation, describeSocket, OTHER_ROUTES, openApiDocument } from "./openapi.ts";
import { queryOf } from "./request-input.ts";
import type { WebApp } from "./web-app.ts";

/** What the listener knows of a request and the router needs. */
export type Exchange = {
  requestId: string;
  path: string;
  /** Lifts the idle timeout, for a caller who is signed in and may wait or stream for as long as it likes. */
  keepOpen(): void;
  /** Takes the connection over as a WebSocket, or refuses. */
  upgrade(route: SocketRoute, params: Record<string, string>): void;
};

type RouterParts = {
  operations: Operation[];
  sockets: SocketRoute[];
  /** For paths that are neither an operation's nor under the dialect. */
  webApp?: WebApp;
  dialect: Dialect;
  gate: Gate;
  dispatcher: Dispatcher;
  log: Log;
};

const NO_STORE = { "cache-control": "no-store" };

type Handle = (request: Request, exchange: Exchange, params: Record<string, string>) => Promise<Response>;

/** Mounts the operations, the sockets and the web app, and turns every failure into an error body. */
export class Router {
  private readonly app = new Elysia({ strictPath: true });
  private readonly routed = new WeakMap<Request, [Request, Exchange]>();

  constructor(private readonly parts: RouterParts) {
    const documentation = operation({
      id: "engine.openapi",
      summary: "Read this document",
      method: "GET",
      path: "/openapi.json",
      access: "public",
      response: Type.Object({}),
      run: (): object => {
        const described = operations.map((each) => describeOperation(each, this.dialectOf(each.path)));
        return openApiDocument([...described, ...parts.sockets.map(describeSocket), ...OTHER_ROUTES], parts.dialect);
      },
    });
    const operations: Operation[] = [...parts.operations, documentation];
    for (const each of operations) {
      const handle: Handle = (request, exchange, params) => this.call(each, request, exchange, params);
      for (const [method, path] of [[each.method, each.path] as const, ...(each.aliases ?? [])])
        this.mount(method, path, handle);
    }
    for (const route of parts.sockets) {
      this.mount("GET", route.path, async (_, exchange, params) => {
        route.precondition?.();
        exchange.upgrade(route, params);
        return new Response(null, { status: 101 });
      });
    }
    this.mount("ALL", "/*", async (request, { path }) => {
      if (parts.webApp && !this.dialectOf(path)) return parts.webApp.respond(request, path);
      throw new Refusal("not-found", "there is no such route, or it does not take this method");
    });
  }

  respond(request: Request, exchange: Exchange): Response | Promise<Response> {
    // Elysia cuts the path out of the URL by position, so it is given one with a known scheme and host, and no prefix.
    const route = new Request(`http://engine${exchange.path}`, { method: request.method });
    this.routed.set(route, [request, exchange]);
    return this.app.fetch(route);
  }

  private dialectOf(path: string): Dialect | undefined {
    const { dialect } = this.parts;
    return `${path}/`.startsWith(`${dialect.prefix}/`) ? dialect : undefined;
  }

  private mount(method: string, path: string, handle: Handle): void {
    const handler = (route: { request: Request; params: Record<string, string> }): Promise<Response> => {
      const [request, exchange] = this.routed.get(route.request) as [Request, Exchange];
      return handle(request, exchange, route.params).catch((error) => this.failure(error, exchange));
    };
    // Parsing and validation are the dispatcher's, which does them after authorization and for every surface alike.
    this.app.route(method, path, handler, { parse: "none" });
  }

  private async call(operation: Operation, request: Request, exchange: Exchange, params: unknown): Promise<Response> {
    const { gate, dispatcher } = this.parts;
    const token = operation.access === "public" ? undefined : (bearerOf(request) ?? "");
    const caller = token === undefined ? ANONYMOUS : await gate.authenticate(token);
    if (token !== undefined || operation.streams) exchange.keepOpen();

    const ended = new AbortController();
    const stopWatching = token === undefined ? undefined : gate.watch(token, caller, (refusal) => ended.abort(refusal));
    const hangUp = (): void => ended.abort();
    request.signal.addEventListener("abort", hangUp);
    ended.signal.addEventListener("abort", () => stopWatching?.());
    if (request.signal.aborted) hangUp();

    const { requestId, path } = exchange;
    const call = { caller, requestId, via: "http", signal: ended.signal, request, path } as const;
    const readBody = this.dialectOf(operation.path)?.readBody ?? jsonBodyOf;
    let output: unknown;
    try {
      output = await dispatcher.invoke(operation, call, {
        params,
        query: operation.query && queryOf(request, operation.query),
        body: operation.body && (() => readBody(request, operation.maxBodyBytes)),
      });
    } finally {
      if (!(operation.streams && output instanceof Response && output.body)) stopWatching?.();
    }
    if (!(output instanceof Response))
      return Response.json(output, { status: operation.status ?? 200, headers: NO_STORE });
    return operation.streams && output.body ? new Response(whenRead(output.body, hangUp), output) : output;
  }

  failure(error: unknown, { requestId, path }: Exchange): Response {
    const refusal = error instanceof Refusal ? error : unexpected(error, requestId);
    if (refusal.status >= 500) this.parts.log.error({ err: error, request_id: requestId }, "a request failed");
    const headers = new Headers(NO_STORE);
    if (refusal.retryAfterSeconds) headers.set("retry-after", String(refusal.retryAfterSeconds));
    if (refusal.status === 401) headers.set("www-authenticate", "Bearer");
    const own = { status: refusal.status, body: { error: refusal.message } };
    const { status, body } = this.dialectOf(path)?.failure(refusal, requestId) ?? own;
    return Response.json(body, { status, headers });
  }
}

/** A full disk or a locked database is worth naming. A bug's message may hold anything, so it stays in the log. */
function unexpected(error: unknown, requestId: string): Refusal {
  const fault = machineFaultOf(error);
  if (fault) return new Refusal("io", fault);
  const cause = error instanceof Error && error.cause ? error.cause : error;
  if (/^(SQLITE_[A-Z_]+|E[A-Z]+)$/.test(codeOf(cause) ?? "")) return new Refusal("io", messageOf(cause));
  return new Refusal("internal", `see the engine's log for request ${requestId}`);
}

/** The same stream, which calls `done` once it has ended, failed or been cancelled. */
function whenRead(body: ReadableStream<Uint8Array>, done: () => void): ReadableStream<Uint8Array> {
  const reader = body.getReader();
  return new ReadableStream({
    async pull(controller) {
      try {
        const { value } = await reader.read();
        if (value) return controller.enqueue(value);
        controller.close();
      } catch (error) {
        controller.error(error);
      }
      done();
    },
    cancel(reason) {
      done();
      return reader.cancel(reason).catch(() => undefined);
    },
  });
}
