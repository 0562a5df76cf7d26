import { Type } from "@sinclair/typebox";
import { type Operation, operation } from "../platform/operation.ts";
import type { ToolboxParts } from "./toolbox.ts";

/** With a core, `/mcp` is the core's. */
export function mcpOperation(parts: ToolboxParts, { hasCore }: { hasCore: boolean }): Operation {
  const paths = hasCore ? ["/api/mcp"] : ["/api/mcp", "/mcp", "/mcp/"];
  const routes = ["POST", "GET", "DELETE"].flatMap((method) => paths.map((path): [string, string] => [method, path]));
  return operation({
    id: "mcp.request",
    summary: "Send one JSON-RPC message to the engine's MCP server; also at /mcp when there is no core",
    method: "POST",
    path: "/api/mcp",
    aliases: routes.slice(1),
    access: "any",
    // The operations that a tool invokes are authorized, limited and audited, each by itself.
    changes: false,
    response: Type.Unknown({ description: "A JSON-RPC response" }),
    // The SDK is loaded by the first request, not at start.
    run: async (_, call) => (await import("./http.ts")).respond(parts, call),
  });
}
