import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";

/** A line of Claude Code's transcript: one content block of a reply, with the reply's usage. */
export function replyLine(id: string, { input = 100, output = 10, model = "big-1", ...rest } = {}) {
  const usage = {
    input_tokens: input,
    cache_read_input_tokens: 20,
    cache_creation_input_tokens: 5,
    output_tokens: output,
  };
  return line({ type: "assistant", message: { id, model, usage, content: [] }, ...rest });
}

export function line(entry: object) {
  return `${JSON.stringify({ timestamp: new Date().toISOString(), ...entry })}\n`;
}

/** Links a new conversation to a session, and gives a way to write its transcript. */
export async function linkTranscript(engine, sessionId: string, agent = "claude") {
  const id = crypto.randomUUID();
  const place = {
    claude: `.claude/projects/p/${id}`,
    klaudia: `.klaudia/sessions/p/${id}`,
    codex: `.codex/sessions/rollout-1-${id}`,
  };
  const file = join(engine.home, `${place[agent]}.jsonl`);
  mkdirSync(dirname(file), { recursive: true });
  await engine.api.post(`/api/sessions/${sessionId}/conversation`, { agent, id });
  return { id, file, write: (...lines: string[]) => appendFileSync(file, lines.join("")) };
}
