import { testAgent } from "./support/scenarios.ts";

await testAgent("codex", {
  read: (path) => ({ tool: { name: "exec_command", input: { cmd: `cat ${path}` } } }),
  callTool: (name, input) => ({ tool: { namespace: "mcp__vogt_engine", name, input } }),
  options: { model: "other-model", effort: "low" },
  request: { model: "other-model", reasoning: { effort: "low" } },
  interrupt: ["esc"],
});
