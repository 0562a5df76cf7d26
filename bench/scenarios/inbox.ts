import { join } from "node:path";
import { chromium, type Page } from "playwright-core";
import type { Link } from "../link.ts";
import { READY } from "../link.ts";
import { findPeer } from "../rig.ts";
import { interleave, median, percentile } from "../rounds.ts";
import type { Scenario } from "../scenario.ts";
import { Engine } from "../subjects/engine.ts";

const ROUNDS = 40;
const BUSY_SESSIONS = 20;

/** Each line typed draws a dialog about that line, and the next one clears it. */
const ASKER = String.raw`stty -echo; printf ${READY}; while read about; do
  printf '\033[H\033[2J %s\n\n Do you want to proceed?\n ❯ 1. Yes\n   2. No\n' "$about"; read _; printf '\033[H\033[2J'; done`;
/** Repaints ten times a second, as an agent's spinner does. */
const SPINNER = String.raw`while :; do printf '\033[H%s' $((n += 1)); sleep 0.1; done`;

export const scenario: Scenario = {
  title: `from a dialog being drawn to its card in Chromium, ${ROUNDS} times, beside ${BUSY_SESSIONS} busy sessions`,
  async run(rig) {
    const engine = await Engine.start(rig);
    for (let started = 0; started < BUSY_SESSIONS; started++) await engine.run(SPINNER);
    await using asker = await engine.open(ASKER);
    const executablePath = process.env.CHROMIUM_PATH ?? findPeer("chromium");
    await using browser = await chromium.launchPersistentContext(join(rig.dir, "browser"), {
      executablePath,
      bypassCSP: true,
    });
    const page = await browser.newPage();
    await page.goto(engine.signInLink);
    const { card } = await interleave(ROUNDS, { card: () => timeCard(page, asker) });
    return [
      { label: "median", value: median(card), unit: "ms" },
      { label: "95th percentile", value: percentile(card, 95), unit: "ms", target: { atMost: 300 } },
      { label: "slowest", value: Math.max(...card), unit: "ms" },
    ];
  },
};

/** Timed from the key that makes the program draw, so it also holds the way there. */
async function timeCard(page: Page, asker: Link): Promise<number> {
  const about = `echo ${crypto.randomUUID()}`;
  const shows = (wanted: boolean): Promise<unknown> =>
    page.waitForFunction(`document.body.innerText.includes(${JSON.stringify(about)}) === ${wanted}`, null, {
      polling: "raf",
    });
  const shown = shows(true);
  const startedAt = performance.now();
  asker.type(`${about}\r`);
  await shown;
  const elapsed = performance.now() - startedAt;
  asker.type("\r");
  await shows(false);
  return elapsed;
}
