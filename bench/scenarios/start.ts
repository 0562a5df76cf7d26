import { $ } from "bun";
import { colouredLog } from "../outputs.ts";
import type { Rig } from "../rig.ts";
import { interleave, median } from "../rounds.ts";
import type { Scenario } from "../scenario.ts";
import { Engine } from "../subjects/engine.ts";

const ROUNDS = 9;
const SESSIONS = 200;

async function timeStart(rig: Rig, stateDir: string, sessions: number): Promise<number> {
  const startedAt = performance.now();
  const engine = await Engine.start(rig, { ENGINE_STATE_DIR: stateDir });
  await engine.call("GET", "/readyz");
  const elapsed = performance.now() - startedAt;
  const alive = (await engine.sessions()).filter((session) => session.alive).length;
  if (alive !== sessions) throw new Error(`${alive} sessions were adopted, not ${sessions}`);
  await engine.leave();
  return elapsed;
}

export const scenario: Scenario = {
  title: `from starting the executable to a 200 from /readyz, median of ${ROUNDS}`,
  async run(rig) {
    const [empty, full] = [`${rig.dir}/empty`, `${rig.dir}/full`];
    const { path } = colouredLog(rig, 0.25);
    const first = await Engine.start(rig, { ENGINE_STATE_DIR: full });
    for (let count = 0; count < SESSIONS; count++) await first.run(`cat ${$.escape(path)}; read end`);
    await first.leave();
    const times = await interleave(ROUNDS, {
      empty: () => timeStart(rig, empty, 0),
      full: () => timeStart(rig, full, SESSIONS),
    });
    return [
      { label: "with no session", value: median(times.empty), unit: "ms", target: { atMost: 150 } },
      { label: `with ${SESSIONS} sessions to adopt`, value: median(times.full), unit: "ms", target: { atMost: 1000 } },
    ];
  },
};
