import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { startFenced } from "./support/fenced-engine.ts";
import { furnish } from "./support/good-values.ts";
import { requestsFor } from "./support/requests.ts";
import { jsonOf, PATIENCE_MS, runs } from "./support/values.ts";

const HANG_MS = 30_000;
/** These hold a request for as long as they are asked to, so the client hangs up on them. */
const WAITS = { requests: /^\S+ \S*wait|^get \/api\/grants |^tool \S*grant|"wait\w*":/, ms: 100 };
/** Later in this list is later in the run, so that each operation finds something to work on. */
const ORDER = [
  /actions/,
  /^/,
  /^delete|(hibernate|stop|cancel|archive|revoke|cleanup|unsubscribe|promote|op)$/,
  /^delete \/api\/sessions\/\{id\}$|kill$|session_(stop|delete|remove)/,
];
const turnOf = ({ name }) => (ORDER[0].test(name) ? 0 : ORDER.findLastIndex((names) => names.test(name)));
/** The one 500 that the protocol prescribes. */
const INPUT_AFTER_EXIT = "pty error: the session has exited";

const shortened = (text) =>
  String(text)
    .replace(/(.{1,8}?)\1{20,}/gs, "$1…")
    .slice(0, 300);

function routesOf({ paths }) {
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ name: `${method} ${path}`, method, path, operation })),
  );
}

const MCP_HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };

async function toolsOf(api) {
  const list = { jsonrpc: "2.0", id: 1, method: "tools/list" };
  const { result } = await (await api.fetch("POST", "/mcp", list, { headers: MCP_HEADERS })).json();
  return result.tools.map(({ name, inputSchema }) => ({
    name: `tool ${name}`,
    method: "post",
    path: "/mcp",
    operation: { requestBody: { content: { "application/json": { schema: inputSchema } } } },
    wrap: (body) => `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"${name}","arguments":${body}}}`,
  }));
}

/** Gives "ok", "refused", or what went wrong. */
async function send(caller, { name, method, wrap }, { url, headers, body }) {
  const waits = WAITS.requests.test(`${name} ${body}`);
  try {
    const response = await caller.fetch(method.toUpperCase(), url, undefined, {
      headers: wrap ? MCP_HEADERS : headers,
      body: method === "get" ? undefined : (wrap?.(body) ?? body),
      signal: AbortSignal.timeout(waits ? WAITS.ms : HANG_MS),
    });
    const streams = !wrap && response.headers.get("content-type")?.includes("event-stream");
    const text = streams ? await response.body.cancel().then(() => "") : await response.text();
    if (response.ok && name === "post /api/sessions") await caller.delete(`/api/sessions/${JSON.parse(text).id}`);
    if (response.status === 500 && !text.includes(INPUT_AFTER_EXIT)) return text;
    return response.ok && !text.includes('"isError":true') ? "ok" : "refused";
  } catch (error) {
    return waits && error.name === "TimeoutError" ? "refused" : error.message;
  }
}

test(
  "no bad request gets a 500 or goes unanswered, on any route or MCP tool",
  async () => {
    await using fenced = await startFenced();
    const { api } = fenced.engine;
    const settingsFor = await furnish(fenced);
    const targets = [...routesOf(await api.get("/openapi.json")), ...(await toolsOf(api))];
    const failures = [];
    const succeeded = new Set<string>();

    // What larger runs have found.
    expect(await api.get(`/api/git/diff?repo=repo&path=${"n".repeat(256)}`)).toMatchObject({ current: "" });
    const deep = jsonOf({ name: "deep", prompt: "fuzz", output_schema: "<objects>" });
    expect(await api.refusal("POST", "/api/agent-tasks", deep)).toBe(
      "400 bad request: the body is nested over 128 deep",
    );

    for (const target of targets.sort((first, second) => turnOf(first) - turnOf(second))) {
      const { name, path, operation } = target;
      const { caller, known } = settingsFor(path);
      const { bad, good, placeCount } = requestsFor(path, operation, known);
      for (const request of [...(await fc.sample(bad, runs(Math.ceil(placeCount * 0.7), name))), good]) {
        const outcome = await send(caller, target, request);
        if (outcome === "ok") succeeded.add(name);
        else if (outcome !== "refused") failures.push([name, outcome, request.url, request.body].map(shortened));
      }
    }

    expect({ failures, logged: fenced.faults() }).toEqual({ failures: [], logged: [] });
    // Otherwise the requests are being turned away at the door, and prove little.
    expect(succeeded.size).toBeGreaterThan(targets.length * 0.65);
  },
  PATIENCE_MS,
);
