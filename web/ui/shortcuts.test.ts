import { expect, test } from "bun:test";
import { shortcutOf } from "./shortcuts.ts";

const CHORD = { ctrlKey: true, shiftKey: true };
const LETTERS = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];
const taken = (held, mac) => LETTERS.filter((key) => shortcutOf({ key, code: `Key${key}`, ...held }, mac));

test.each([false, true])("no key that a program or the browser needs is taken (on a Mac: %p)", (mac) => {
  for (const held of [{}, { shiftKey: true }, { ctrlKey: true }, { altKey: true }, { ...CHORD, altKey: true }])
    expect(taken(held, mac)).toEqual([]);
  expect(taken(CHORD, mac).filter((key) => "CFNPQTVW".includes(key))).toEqual([]);
  expect(taken({ metaKey: true }, mac)).toEqual(mac ? ["K"] : []);
});

test("a letter counts as printed, and on a keyboard without Latin letters by its place", () => {
  expect(shortcutOf({ key: "A", code: "KeyQ", ...CHORD })).toBe("nextWaiting");
  expect(shortcutOf({ key: "Q", code: "KeyA", ...CHORD })).toBeUndefined();
  expect(shortcutOf({ key: "Л", code: "KeyK", ...CHORD })).toBe("palette");
  expect(shortcutOf({ key: "Ü", code: "BracketLeft", ...CHORD })).toBe("previousTab");
  expect(shortcutOf({ key: "_", code: "BracketRight", ...CHORD })).toBeUndefined();
});
