// Puts its terminal in raw mode, prints "recording", and appends all it reads to a file.
// Usage: recorder.ts <file> [--slow] [--print <text written once it is recording>] [--reply <text written on reading "?">]
import { appendFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { slow: { type: "boolean" }, print: { type: "string" }, reply: { type: "string" } },
});
const [file] = positionals;

writeFileSync(file, "");
process.stdin.setRawMode(true);
process.stdin.on("data", (bytes) => {
  appendFileSync(file, bytes);
  if (values.reply && bytes.toString() === "?") process.stdout.write(values.reply);
  // A millisecond for each KiB: far slower than a paste arrives.
  if (values.slow) Bun.sleepSync(Math.ceil(bytes.length / 1024));
});
process.stdout.write(`recording\r\n${values.print ?? ""}`);
