import { testAgent } from "./support/scenarios.ts";

await testAgent("opencode", {
  read: (filePath) => ({ tool: { name: "read", input: { filePath } } }),
  callTool: (name, input) => ({ tool: { name: `vogt-engine_${name}`, input } }),
  options: { model: "mock/other" },
  request: { model: "other" },
  interrupt: ["esc", "esc"],
});
