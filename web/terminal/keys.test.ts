import { expect, test } from "bun:test";
import { encodeKey, withModifiers } from "./keys.ts";

const withCtrl = (text) => withModifiers(text, { ctrl: "once" });

test("Ctrl turns letters of either case, and the punctuation around them, into control characters", () => {
  expect(["c", "C", "[", "_", " "].map(withCtrl)).toEqual(["\x03", "\x03", "\x1b", "\x1f", "\x00"]);
});

test("Ctrl leaves a paste, a digit and a letter outside ASCII alone", () => {
  expect(["ls", "1", "é"].map(withCtrl)).toEqual(["ls", "1", "é"]);
});

test("an arrow with Ctrl has one form in both cursor modes", () => {
  expect(encodeKey("left", { ctrl: "once" }, true)).toBe("\x1b[1;5D");
  expect(encodeKey("left", { ctrl: "once" }, false)).toBe("\x1b[1;5D");
});

test("modifiers add up", () => {
  const all = { ctrl: "once", alt: "locked", shift: "once" } as const;
  expect([encodeKey("pageUp", all, false), encodeKey("end", all, true)]).toEqual(["\x1b[5;8~", "\x1b[1;8F"]);
  expect(withModifiers("x", all)).toBe("\x1b\x18");
  expect(["\t", "\r", "é"].map((key) => withModifiers(key, { shift: "once" }))).toEqual(["\x1b[Z", "\x1b\r", "É"]);
});
