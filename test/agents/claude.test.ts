import { testAgent } from "./support/scenarios.ts";

await testAgent("claude", {
  read: (file_path) => ({ tool: { name: "Read", input: { file_path } } }),
  callTool: (name, input) => ({ tool: { name: `mcp__vogt-engine__${name}`, input } }),
  options: { model: "claude-opus-4-7", effort: "low" },
  request: { model: "claude-opus-4-7", output_config: { effort: "low" } },
  interrupt: ["esc"],
});
