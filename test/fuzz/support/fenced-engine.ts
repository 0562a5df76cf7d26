import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startAssistant } from "../../support/assistant.ts";
import { SCRIPTED_CHATS } from "../../support/chats.ts";
import { SpeechServer } from "../../support/speech.ts";

/** The programs of a fenced engine. Both ignore their arguments; the first prints what it is given. */
export const [READER, QUITTER] = ["fuzz-reader", "fuzz-quitter"];

/** An engine that finds only the two above and those it needs itself, and whose every outside service is on loopback. */
export async function startFenced() {
  const speech = new SpeechServer();
  const sink = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => Response.json({}) });
  const started = await startAssistant({
    env: {
      ...SCRIPTED_CHATS,
      ...speech.env,
      ENGINE_PUSH_ALLOW_INSECURE_ENDPOINTS: "1",
      ENGINE_AGENT_CLIS: JSON.stringify([{ tool: "fuzz", installer: [QUITTER] }]),
      ENGINE_AGENT_AUTH_SECRETS: "FUZZ dev fuzz ondemand,writable",
      ENGINE_AGENT_GRANT_PROJECTS: "dev",
    },
    prepare({ home, env }) {
      const bin = join(home, "bin");
      mkdirSync(bin);
      for (const name of ["find", "git", "nice", "sh"]) symlinkSync(Bun.which(name), join(bin, name));
      const stty = `${Bun.which("stty")} raw -echo`;
      writeFileSync(join(bin, READER), `#!/bin/sh\n${stty}\necho reading\nexec ${Bun.which("cat")}\n`, { mode: 0o700 });
      writeFileSync(join(bin, QUITTER), "#!/bin/sh\n", { mode: 0o700 });
      Object.assign(env, { PATH: bin, SHELL: join(bin, READER) });
    },
  });
  return {
    ...started,
    sinkUrl: sink.url.href,
    /** What the engine logged as a fault of its own. */
    faults: () => started.engine.logs.filter(({ level, err }) => level === "error" && err?.type !== "Refusal"),
    async [Symbol.asyncDispose]() {
      await started.dispose();
      await Promise.all([speech.stop(), sink.stop(true)]);
    },
  };
}
