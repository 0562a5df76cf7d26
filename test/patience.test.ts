// The one file in which time itself is under test. scripts/test runs it beside the others.
import { expect, test } from "bun:test";
import { startEngine } from "./support/engine.ts";
import { attach } from "./support/viewer.ts";

const WAIT_S = 300;

test(
  "a quiet event stream, a quiet socket and a 300 s wait all stay on their connections",
  async () => {
    await using engine = await startEngine();
    const id = await engine.api.run("read");
    await engine.api.get(`/api/sessions/${id}/wait?until=idle`);
    const get = (path) => engine.api.fetch("GET", path, undefined, { timeout: false });
    const stream = await get("/api/events");
    using viewer = await attach(engine, id);

    const wait = await (await get(`/api/sessions/${id}/wait?until=exited&timeout_s=${WAIT_S}`)).json();
    expect(wait.outcome).toBe("timeout");
    expect(wait.waited_ms).toBeGreaterThan(WAIT_S * 999);

    viewer.type("\r");
    await viewer.frame("exit");
    let text = "";
    for await (const chunk of stream.body.pipeThrough(new TextDecoderStream())) {
      text += chunk;
      if (text.includes("session-killed")) break;
    }
    expect(text).toContain("session-killed");
    expect(text.match(/^:ka$/gm).length).toBeGreaterThanOrEqual(WAIT_S / 15 - 1);
  },
  (WAIT_S + 60) * 1000,
);
