import { expect, test } from "bun:test";
import { LARGE_SLICE_BYTES, SliceSizer, SMALL_SLICE_BYTES } from "./slice-sizer.ts";

const SIZE = { cols: 120, rows: 40 };
const LOG_LINE = "\x1b[1;32mok\x1b[0m compiled a module\x1b[K\r\n";

function limitAfter(text) {
  const sizer = new SliceSizer();
  sizer.observe(Buffer.alloc(SMALL_SLICE_BYTES, text), () => undefined);
  return sizer.limit(SIZE);
}

test("only coloured lines go in large slices", () => {
  expect(limitAfter(LOG_LINE)).toBe(LARGE_SLICE_BYTES);
  expect(limitAfter(`\x1b[1A${LOG_LINE}`)).toBe(SMALL_SLICE_BYTES);
  expect(limitAfter("one endless line ")).toBe(SMALL_SLICE_BYTES);
});

test("a large slice that proves slow makes the next ones small", () => {
  const sizer = new SliceSizer();
  sizer.observe(Buffer.alloc(LARGE_SLICE_BYTES, LOG_LINE), () => {
    const before = process.cpuUsage();
    while (process.cpuUsage(before).user < 60_000);
  });
  expect(sizer.limit(SIZE)).toBe(SMALL_SLICE_BYTES);
});

test("a huge screen takes smaller slices", () => {
  expect(new SliceSizer().limit({ cols: 1000, rows: 500 })).toBeLessThan(SMALL_SLICE_BYTES / 8);
});
