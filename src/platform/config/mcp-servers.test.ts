import { expect, test } from "bun:test";
import { mcpServers } from "./mcp-servers.ts";

const command = ["server"];
const url = "https://mcp.example.com/";

test.each([
  [[{ name: "a" }], "a needs either a command or a url"],
  [[{ name: "a", command, url }], "a needs either a command or a url"],
  [[{ name: "vogt-engine", command }], "already the name"],
  [Array(2).fill({ name: "a", command }), "already the name"],
  [[{ name: "a.b", command }], "small letters"],
  [[{ name: "a", command, token_as: "KEY" }], "needs token_env"],
  [[{ name: "a", command, token_env: "ENGINE_TOKEN" }], "the engine's variables"],
  [[{ name: "a", command, env: { "A;B": "1" } }], "A;B"],
  [[{ name: "a", url, env: {} }], "are for a command"],
  [[{ name: "a", url: "https://me:word@mcp.example.com/" }], "no password"],
  [[{ name: "a", url: "mcp.example.com" }], "http or https"],
])("%j is refused", (servers, cause) => {
  expect(() => mcpServers(servers)).toThrow(cause);
});
