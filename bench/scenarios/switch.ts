import { join } from "node:path";
import { chromium, type Page } from "playwright-core";
import { colouredLog } from "../outputs.ts";
import { findPeer, patiently } from "../rig.ts";
import { median, percentile } from "../rounds.ts";
import type { Scenario } from "../scenario.ts";
import { Engine } from "../subjects/engine.ts";

const SWITCHES = 60;
/** One in sight, and as many hidden as may keep a socket. */
const ATTACHED_TABS = 5;
const ALL_TABS = 12;
/** As a person who looks before moving on. */
const LOOK_MS = 150;

/**
 * Runs in the page. Gives the time from the next "]" to the end of the first frame that has the text. A message that
 * is posted while a frame is being made arrives once that frame has been painted.
 */
const STOPWATCH = `window.timeSwitch = (text) => {
  window.switched = new Promise((resolve) => {
    const look = (pressedAt) => requestAnimationFrame(() => {
      if (!document.querySelector(".xterm-rows")?.textContent.includes(text)) return look(pressedAt);
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => resolve(performance.now() - pressedAt);
      port2.postMessage(null);
    });
    window.onPress = look;
  });
};
addEventListener("keydown", (event) => event.code === "BracketRight" && window.onPress(event.timeStamp), true);`;

export const scenario: Scenario = {
  title: `from the key for the next tab to a painted frame with that session's latest output, ${SWITCHES} times`,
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
    async function timeAmong(tabs: number): Promise<number[]> {
      while (ids.length < tabs) {
        const id = await engine.run(`cat ${log.path}; stty -echo; exec cat`);
        ids.push(id);
        await page.goto(new URL(`#/t/${id}`, page.url()).href);
        await page.locator(".xterm-rows", { hasText: String(log.lines.length - 1).padStart(8, "0") }).waitFor();
      }
      const samples: number[] = [];
      for (let turn = 0; turn < SWITCHES; turn++)
        samples.push(await timeSwitch(page, engine, ids[turn % tabs] as string));
      return samples;
    }

    const attached = await timeAmong(ATTACHED_TABS);
    const parked = await timeAmong(ALL_TABS);
    return [
      { label: `${ATTACHED_TABS} tabs, median`, value: median(attached), unit: "ms", target: { atMost: 50 } },
      {
        label: `${ATTACHED_TABS} tabs, 95th percentile`,
        value: percentile(attached, 95),
        unit: "ms",
        goal: { atMost: 50 },
      },
      { label: `${ALL_TABS} tabs, median`, value: median(parked), unit: "ms", goal: { atMost: 50 } },
      { label: `${ALL_TABS} tabs, 95th percentile`, value: percentile(parked, 95), unit: "ms" },
    ];
  },
};

/** The session prints while it is hidden, so a stale picture of it does not count. */
async function timeSwitch(page: Page, engine: Engine, id: string): Promise<number> {
  const news = crypto.randomUUID();
  await engine.call("POST", `/api/sessions/${id}/input`, { text: `${news}\r` });
  await page.evaluate(`timeSwitch("${news}")`);
  await Bun.sleep(LOOK_MS);
  await page.keyboard.press("Control+Shift+BracketRight");
  return patiently("the next tab", page.evaluate<number>("switched"));
}
