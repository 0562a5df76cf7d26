import { readFileSync } from "node:fs";
import { join } from "node:path";
import { typing } from "../../support/assistant.ts";
import { TestChat } from "../../support/chats.ts";
import { loggedIn, PASSWORD, withToken } from "../../support/credentials.ts";
import { eventually } from "../../support/eventually.ts";
import { repositoryWith } from "../../support/repositories.ts";
import { makeTask, YES_OR_NO } from "../../support/tasks.ts";
import { running } from "../../support/turns.ts";
import { QUITTER, READER } from "./fenced-engine.ts";

const FIXED = {
  ...{ "+repo": "repo", cwd: "repo", "+from": "repo/file.txt", "+to": "copy.txt", "+content": "fuzz", base: "HEAD" },
  ...{ "+text": "fuzz", "+input": "fuzz", "+reason": "fuzz", "+option": 1, options: YES_OR_NO, decision: "deny" },
  ...{ "+minutes": 60, "+times": ["03:00"], "+expression": "0 3 * * *", time_zone: "UTC", expires_in_s: 600 },
  ...{ data: "ZnV6eg==", content_base64: "ZnV6eg==", tool: "fuzz", version: "1.0.0", agent: "claude" },
  ...{ password: PASSWORD, current_password: PASSWORD, new_password: PASSWORD },
  ...{ env: [["FUZZ", "1"]], setup: QUITTER, pid: 2 ** 22 + 1, "+allow_shell": true },
};

/** Makes one of everything, and gives the good values for each route. */
export async function furnish({ engine, v1, begin, ask, sinkUrl }) {
  const { api } = engine;
  repositoryWith(join(engine.workspace, "repo"), { "file.txt": "fuzz\n" });
  const tokenFile = join(engine.home, "token");
  const script = `echo $VOGT_ENGINE_BROKER_TOKEN > ${tokenFile}; exec ${READER}`;
  const live = await api.start({ command: ["/bin/sh", "-c", script], cwd: "repo" });
  const [asking, asleep, ended] = await Promise.all(
    [READER, READER, QUITTER].map((name) => api.start({ command: [name] })),
  );
  await Promise.all([api.screenShows(live, "reading"), api.screenShows(asking, "reading"), api.exited(ended)]);
  await api.type(asking, "Do you want to proceed?\r\n❯ 1. Yes\r\n  2. No\r\n");
  await api.post(`/api/sessions/${asleep}/hibernate`, { allow_shell: true });
  const task = await makeTask(api, {
    command: [READER],
    concurrency: 2,
    gates: [{ question: "Ship it?", options: YES_OR_NO }],
  });
  await task.run();
  const run = await task.latest(({ gates }) => gates?.length);
  const chat = await TestChat.create(api, { message: "write note.txt fuzz" });
  const { session, turn } = await begin([running(QUITTER)]);
  const request = await eventually(async () => (await api.get("/v1/requests")).data[0].id);
  const idle = await v1.session({ cwd: engine.workspace });
  const person = await loggedIn(engine, "developer", ["admin"]);
  const { pending_action: action } = await ask([typing(live, "fuzz")], { by: person });
  await api.post("/api/auth/users", { username: "other", password: PASSWORD, scopes: ["read"] });
  const secret = { var: "FUZZ", project_id: "dev", secret_name: "fuzz" };
  const grant = await api.post("/api/grants", { ...secret, var: "MORE", target: live, reason: "fuzz" });
  const ids = {
    "/api/sessions": [live, live, asking, asleep, ended],
    "/api/history": [ended, live],
    "/api/inbox": [(await api.question(asking)).id],
    "/api/agent-tasks": [task.id],
    "/api/chats": [chat.id],
    "/api/turn-sessions": [session.id],
    "/api/assistant": [action.id],
    "/api/grants": [grant.id],
    "/api/links": [(await api.post(`/api/sessions/${live}/links`, {})).id],
    "/api/auth/users": [(await api.get("/api/auth/users")).find(({ username }) => username === "other").id],
    "/api/auth/tokens": [(await withToken(api)).tokenId],
    "/api/push": [(await api.post("/api/push/subscribe", { kind: "webhook", url: sinkUrl })).id],
  };
  const single = {
    ...secret,
    ...FIXED,
    ...{ turnId: turn.id, requestId: request, run_id: run.id, gate_id: run.gates[0].id, grant_id: grant.id },
    ...{ approval_id: (await chat.card()).id, target: live, session: live, ids: [live], task: task.id },
    ...{ "+url": sinkUrl, endpoint: sinkUrl, engine_url: sinkUrl, app_url: sinkUrl },
  };
  const common = Object.fromEntries(Object.entries(single).map(([name, value]) => [name, [value]]));
  const broker = api.as(readFileSync(tokenFile, "utf8").trim());
  return (path: string) => ({
    caller: path.startsWith("/api/agent-auth")
      ? broker
      : /^\/v1|turn-sessions|api\/grants$|logout/.test(path)
        ? api
        : person,
    known: {
      ...common,
      sessionId: [idle.id, idle.id, session.id],
      id: Object.entries(ids).find(([prefix]) => path.startsWith(prefix))?.[1] ?? [live],
      "+command": path.startsWith("/api/agent-auth") ? undefined : [[path.includes("gui") ? QUITTER : READER]],
      "+path": path.includes("git") ? ["file.txt"] : /dir|tree|search/.test(path) ? ["repo"] : ["repo/file.txt"],
      model: path.startsWith("/v1") ? ["scripted"] : ["small"],
    },
  });
}
