import { $ } from "bun";
import { ECHO_SCRIPT, type Link, READY } from "../link.ts";
import { colouredLog } from "../outputs.ts";
import { interleave, median } from "../rounds.ts";
import type { Scenario } from "../scenario.ts";
import { Engine } from "../subjects/engine.ts";

const [FEW, MANY] = [5, 50];
const LOG_MB = 10;
const [LOG_ROUNDS, KEY_ROUNDS] = [5, 200];
const KEY_GAP_MS = 5;

/** The first viewer types, and the time is the slowest one's. */
async function timeAll(viewers: Link[], input: string, expected: Buffer): Promise<number> {
  const times = await Promise.all(viewers.map((viewer, index) => viewer.time(index === 0 ? input : "", expected)));
  return Math.max(...times);
}

export const scenario: Scenario = {
  title: `${MANY} viewers of one session, every byte compared at each`,
  async run(rig) {
    const { path, lines } = colouredLog(rig, LOG_MB);
    const log = Buffer.from(`${lines.join("\r\n")}\r\n`);
    const engine = await Engine.start(rig);
    const watch = (id: string, count: number): Promise<Link[]> =>
      Promise.all(Array.from({ length: count }, () => engine.watch(id)));

    const timeLog = async (count: number): Promise<number> => {
      const id = await engine.run(`stty -echo; printf ${READY}; read go; cat ${$.escape(path)}; read end`);
      const elapsed = await timeAll(await watch(id, count), "\r", log);
      await engine.remove(id);
      return elapsed;
    };
    const logs = await interleave(LOG_ROUNDS, { few: () => timeLog(FEW), many: () => timeLog(MANY) });

    const viewers = await watch(await engine.run(ECHO_SCRIPT), MANY);
    const { keys } = await interleave(KEY_ROUNDS, {
      keys: () => Bun.sleep(KEY_GAP_MS).then(() => timeAll(viewers, "k", Buffer.from("k"))),
    });
    const [few, many] = [median(logs.few), median(logs.many)];
    return [
      { label: `a key's echo to all ${MANY}`, value: median(keys), unit: "ms", target: { atMost: 10 } },
      { label: `a ${LOG_MB} MB log to ${FEW}`, value: few, unit: "ms" },
      { label: `a ${LOG_MB} MB log to ${MANY}`, value: many, unit: "ms" },
      { label: "ten times the viewers", value: many / few, unit: "x", target: { atMost: 10 } },
    ];
  },
};
