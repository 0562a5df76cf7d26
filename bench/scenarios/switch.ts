import { join } from "node:path";
import { chromium, type Page } from "playwright-core";
import { colouredLog } from "../outputs.ts";
import { findPeer, patiently } from "../rig.ts";
import { median, percentile } from "../rounds.ts";
import type { Figure, Scenario } from "../scenario.ts";
import { Engine } from "../subjects/engine.ts";

const SWITCHES = 60;
const BOUND = { atMost: 50 };
/** One in sight, and as many hidden as may keep a socket. */
const ATTACHED_TABS = 5;
const ALL_TABS = 12;
/** As a person who looks before moving on. */
const LOOK_MS = 150;

/** From the key to the first frame with the session, and to the first with what it printed while it was hidden. */
type Timing = { shown: number; current: number };

/** Runs in the page. A message that is posted while a frame is being made arrives once that frame is painted. */
const STOPWATCH = `
const painted = (text) => new Promise(function look(resolve) {
  requestAnimationFrame(() => {
    if (!document.querySelector(".pane.current .xterm-rows")?.textContent.includes(text)) return look(resolve);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(performance.now());
    port2.postMessage(null);
  });
});
addEventListener("keydown", ({ code, timeStamp }) => {
  if (code !== "BracketRight") return;
  window.timing = Promise.all(window.awaited.map(painted))
    .then(([shown, current]) => ({ shown: shown - timeStamp, current: current - timeStamp }));
}, true);`;

export const scenario: Scenario = {
  title: `from the key for the next tab to a painted frame, ${SWITCHES} times`,
  async run(rig) {
    const engine = await Engine.start(rig);
    const log = colouredLog(rig, 0.2);
    await using browser = await chromium.launchPersistentContext(join(rig.dir, "browser"), {
      executablePath: process.env.CHROMIUM_PATH ?? findPeer("chromium"),
      viewport: { width: 1440, height: 900 },
      // The text can be read only from the DOM renderer, which is the one for a machine with no GPU.
      args: ["--disable-gpu"],
    });
    const page = await browser.newPage();
    await page.addInitScript(STOPWATCH);
    await page.goto(engine.signInLink);
    await page.locator(".shell h1").waitFor();

    const ids: string[] = [];
    async function timeAmong(tabs: number): Promise<Timing[]> {
      while (ids.length < tabs) {
        const id = await engine.run(`cat ${log.path}; stty -echo; echo $VOGT_ENGINE_SESSION_ID; exec cat`);
        ids.push(id);
        await page.goto(new URL(`#/t/${id}`, page.url()).href);
        await page.locator(".xterm-rows", { hasText: id }).waitFor();
      }
      const samples: Timing[] = [];
      for (let turn = 0; turn < SWITCHES; turn++)
        samples.push(await timeSwitch(page, engine, ids[turn % tabs] as string));
      return samples;
    }

    const attached = await timeAmong(ATTACHED_TABS);
    const parked = await timeAmong(ALL_TABS);
    return [...figuresOf(ATTACHED_TABS, attached), ...figuresOf(ALL_TABS, parked)];
  },
};

function figuresOf(tabs: number, samples: Timing[]): Figure[] {
  const shown = samples.map((sample) => sample.shown);
  const current = samples.map((sample) => sample.current);
  return [
    { label: `${tabs} tabs, shown, median`, value: median(shown), unit: "ms", target: BOUND },
    { label: `${tabs} tabs, shown, 95th percentile`, value: percentile(shown, 95), unit: "ms", goal: BOUND },
    { label: `${tabs} tabs, caught up, median`, value: median(current), unit: "ms" },
  ];
}

async function timeSwitch(page: Page, engine: Engine, id: string): Promise<Timing> {
  const news = crypto.randomUUID();
  await engine.call("POST", `/api/sessions/${id}/input`, { text: `${news}\r` });
  await page.evaluate(`window.awaited = ${JSON.stringify([id, news])}`);
  await Bun.sleep(LOOK_MS);
  await page.keyboard.press("Control+Shift+BracketRight");
  return patiently("the next tab", page.evaluate<Timing>("timing"));
}
