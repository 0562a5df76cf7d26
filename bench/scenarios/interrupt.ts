import { join } from "node:path";
import { chromium, type Page } from "playwright-core";
import { findPeer, patiently } from "../rig.ts";
import { interleave, median, percentile } from "../rounds.ts";
import type { Scenario } from "../scenario.ts";
import { Engine } from "../subjects/engine.ts";

const ROUNDS = 12;
/** Long enough for every buffer on the way to fill. */
const FLOOD_MS = 1500;

/** Each line typed starts a flood, and is printed once that has been interrupted. */
const FLOODER = 'stty -echo; trap : INT; echo waiting; while read word; do yes; echo "$word"; done';

/** Settles at the first frame whose rows show the word, with the time since Ctrl-C and the gaps between frames. */
const watchFor = (word: string): string => `window.watched = new Promise((resolve) => {
  const gaps = [];
  let [pressedAt, before] = [0, performance.now()];
  addEventListener("keydown", (event) => { if (event.key === "c") pressedAt ||= event.timeStamp; }, true);
  requestAnimationFrame(function frame() {
    const now = performance.now();
    gaps.push(now - before);
    before = now;
    if (document.querySelector(".xterm-rows").textContent.includes("${word}")) resolve({ ms: now - pressedAt, gaps });
    else requestAnimationFrame(frame);
  });
}); undefined`;

export const scenario: Scenario = {
  title: `from Ctrl-C in a Chromium tab under \`yes\` until the tab shows what follows, ${ROUNDS} times`,
  async run(rig) {
    const engine = await Engine.start(rig);
    const id = await engine.run(FLOODER);
    await using browser = await chromium.launchPersistentContext(join(rig.dir, "browser"), {
      executablePath: process.env.CHROMIUM_PATH ?? findPeer("chromium"),
      // Only the DOM renderer's rows can be read, and it is the slower of the two.
      args: ["--disable-gpu"],
      viewport: { width: 1440, height: 900 },
    });
    const page = await browser.newPage();
    await page.goto(`${engine.signInLink}&next=/t/${id}`);
    await page.locator(".xterm-rows", { hasText: "waiting" }).waitFor();
    const gaps: number[] = [];
    const { stop } = await interleave(ROUNDS, { stop: () => timeInterrupt(page, gaps) });
    return [
      { label: "Ctrl-C, median", value: median(stop), unit: "ms", target: { atMost: 300 } },
      { label: "Ctrl-C, slowest", value: Math.max(...stop), unit: "ms", target: { atMost: 1000 } },
      { label: "between frames, median", value: median(gaps), unit: "ms" },
      { label: "between frames, 95th percentile", value: percentile(gaps, 95), unit: "ms", target: { atMost: 100 } },
    ];
  },
};

async function timeInterrupt(page: Page, allGaps: number[]): Promise<number> {
  const word = `calm${Date.now()}`;
  await page.keyboard.type(`${word}\n`);
  await page.locator(".xterm-rows", { hasText: /^(y\s*){20}/ }).waitFor();
  await page.evaluate(watchFor(word));
  await Bun.sleep(FLOOD_MS);
  await page.keyboard.press("Control+c");
  const { ms, gaps } = await patiently(word, page.evaluate<{ ms: number; gaps: number[] }>("window.watched"));
  allGaps.push(...gaps);
  return ms;
}
