const TOOL = {
  name: "create_ticket",
  description: "Files a ticket in the tracker",
  inputSchema: { type: "object", properties: { title: { type: "string" }, body: { type: "string" } } },
};

const RESULTS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "tracker", version: "1.0.0" },
  }),
  "tools/list": () => ({ tools: [TOOL] }),
  "tools/call": () => ({ content: [{ type: "text", text: "Filed." }] }),
};

/** A page for the agents to fetch and, at /mcp, an MCP server with one tool. */
export function startSite() {
  return Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    routes: {
      "/changelog": new Response("Version 2 rounds prices to the cent."),
      "/mcp": async (request) => {
        if (request.method !== "POST") return new Response(null, { status: 405 });
        const { id, method, params } = await request.json();
        if (id === undefined) return new Response(null, { status: 202 });
        const result = RESULTS[method]?.(params);
        const outcome = result ? { result } : { error: { code: -32601, message: "Method not found" } };
        return Response.json({ jsonrpc: "2.0", id, ...outcome });
      },
    },
  });
}
