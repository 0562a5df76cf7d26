import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { COLS, type Rig, ROWS } from "./rig.ts";

export const LOG_MB = 30;

const LEVELS = ["\x1b[32mINFO \x1b[0m", "\x1b[36mDEBUG\x1b[0m", "\x1b[1;33mWARN \x1b[0m", "\x1b[1;31mERROR\x1b[0m"];
const WORDS = "compiled linked cached fetched resolved module request worker queue ✓ naïve retry".split(" ");

/** Writes a build log, each line numbered and coloured. */
export function colouredLog(rig: Rig, megabytes: number = LOG_MB): { path: string; lines: string[] } {
  const lines: string[] = [];
  for (let size = 0; size < megabytes * 1e6; ) {
    const n = lines.length;
    const words = Array.from({ length: 4 + (n % 5) }, (_, index) => WORDS[(n * 7 + index * 5) % WORDS.length]);
    const source = `\x1b[38;5;${16 + (n % 216)}mpackage-${n % 97}\x1b[0m`;
    const line = `\x1b[2m${String(n).padStart(8, "0")}\x1b[0m ${LEVELS[n % LEVELS.length]} ${source} ${words.join(" ")}`;
    lines.push(line);
    size += Buffer.byteLength(line) + 1;
  }
  const path = join(rig.dir, "coloured.log");
  writeFileSync(path, `${lines.join("\n")}\n`);
  return { path, lines };
}

/** Writes a stream that repaints every row again and again, of which nothing can be skipped. */
export function repaints(rig: Rig, count: number = 1000): { path: string; lastScreen: string[] } {
  const row = (frame: number, y: number): string =>
    `\x1b[${y + 1};1H\x1b[${31 + ((frame + y) % 7)}m${`${frame}:${y} `.repeat(COLS).slice(0, COLS - 1)}\x1b[0m`;
  const frames = Array.from({ length: count }, (_, frame) => Array.from({ length: ROWS }, (_, y) => row(frame, y)));
  const path = join(rig.dir, "repaints");
  writeFileSync(path, frames.flat().join(""));
  return { path, lastScreen: (frames.at(-1) ?? []).map((text) => Bun.stripANSI(text).trimEnd()) };
}
