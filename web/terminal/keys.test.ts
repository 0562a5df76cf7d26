import { expect, test } from "bun:test";
import { encodeKey, withCtrl } from "./keys.ts";

test("Ctrl turns letters of either case, and the punctuation around them, into control characters", () => {
  expect(["c", "C", "[", "_", " "].map(withCtrl)).toEqual(["\x03", "\x03", "\x1b", "\x1f", "\x00"]);
});

test("Ctrl leaves a paste, a digit and a letter outside ASCII alone", () => {
  expect(["ls", "1", "é"].map(withCtrl)).toEqual(["ls", "1", "é"]);
});

test("an arrow with Ctrl has one form in both cursor modes", () => {
  expect(encodeKey("left", { ctrl: true, applicationCursor: true })).toBe("\x1b[1;5D");
  expect(encodeKey("left", { ctrl: true, applicationCursor: false })).toBe("\x1b[1;5D");
});
