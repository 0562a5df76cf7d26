import { expect, test } from "bun:test";
import { parsePreferences } from "./preferences.ts";

test("damaged preferences fall back one by one, and never to copying unasked", () => {
  const defaults = parsePreferences(null);
  expect(defaults).toMatchObject({ programCopy: "ask", fontSize: 13, renderer: "auto" });
  for (const json of ["{", "null", "[]", "7"]) expect(parsePreferences(json)).toEqual(defaults);
  const stored = { theme: "constructor", programCopy: true, fontSize: 1e9, fontName: 5, renderer: "dom" };
  expect(parsePreferences(JSON.stringify(stored))).toEqual({ ...defaults, fontSize: 32, renderer: "dom" });
});
