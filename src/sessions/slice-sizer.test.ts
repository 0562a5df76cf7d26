import { expect, test } from "bun:test";
import { LARGE_SLICE_BYTES, SliceSizer, SMALL_SLICE_BYTES } from "./slice-sizer.ts";

const LOG_LINE = "\x1b[1;32mok\x1b[0m compiled a module\x1b[K\r\n";

function limitAfter(text) {
  const sizer = new SliceSizer();
  sizer.observe(Buffer.alloc(SMALL_SLICE_BYTES, text), () => undefined);
  return sizer.limit;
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
  expect(sizer.limit).toBe(SMALL_SLICE_BYTES);
});
