import type { Scenario } from "../scenario.ts";
import { Engine } from "../subjects/engine.ts";
import { Tmux } from "../subjects/tmux.ts";
import { cpuMs, memoryMb, SETTLE_MS } from "../usage.ts";

const SESSIONS = 1000;
const MEASURE_MS = 40_000;

export const scenario: Scenario = {
  title: `${SESSIONS} shells at their prompts for ${MEASURE_MS / 1000} s, not counting the shells themselves`,
  async run(rig) {
    const tmux = await Tmux.start(rig);
    const engine = await Engine.start(rig);
    for (let count = 0; count < SESSIONS; count++) await Promise.all([engine.run("exec sh"), tmux.run("exec sh")]);
    const [ours, theirs] = [await engine.pids(), [await tmux.pid()]];
    await Bun.sleep(SETTLE_MS);

    const before = { ours: cpuMs(ours), theirs: cpuMs(theirs) };
    await Bun.sleep(MEASURE_MS);
    const share = (pids: number[], from: number): number => (100 * (cpuMs(pids) - from)) / MEASURE_MS;
    const figures = [
      { label: "engine and host, of one core", value: share(ours, before.ours), unit: "%", target: { atMost: 1 } },
      { label: "tmux, of one core", value: share(theirs, before.theirs), unit: "%" },
      { label: "engine and host, a session", value: memoryMb(ours) / SESSIONS, unit: "MB", target: { atMost: 0.5 } },
      { label: "tmux, a session", value: memoryMb(theirs) / SESSIONS, unit: "MB" },
    ];
    const alive = (await engine.sessions()).filter((session) => session.alive).length;
    if (alive !== SESSIONS) throw new Error(`only ${alive} sessions were alive`);
    return figures;
  },
};
