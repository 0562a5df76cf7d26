import { expect, test } from "bun:test";
import { manifestText, parseManifest } from "./manifest.ts";

const CLEAN = "A dev a\nB dev team/b optional\nC prod c ondemand,writable";

test("a manifest's entries have their flags, and are required by default", () => {
  expect(parseManifest(CLEAN)).toEqual([
    { var: "A", project_id: "dev", secret_name: "a", read: "required", writable: false },
    { var: "B", project_id: "dev", secret_name: "team/b", read: "optional", writable: false },
    { var: "C", project_id: "prod", secret_name: "c", read: "ondemand", writable: true },
  ]);
});

test.each([
  ["CRLF", `${CLEAN.replaceAll("\n", "\r\n")}\r\n`],
  ["CR", CLEAN.replaceAll("\n", "\r")],
  ["a byte order mark", `\ufeff${CLEAN}`],
  ["blank lines and comments", `\ufeff# ours\n\n${CLEAN.replaceAll("\n", " # why\n \n")}\n\n`],
  ["tabs, and a space after a comma", CLEAN.replaceAll(" ", "\t").replace(",", ", ")],
  ["a list of lines", CLEAN.split("\n")],
])("%s makes no difference", (_, written) => {
  expect(manifestText(parseManifest(written))).toBe(CLEAN);
});

test.each([
  ["TOKEN=hunter2", "expected VAR PROJECT_ID SECRET_NAME"],
  ["B dev b optional hunter2", "expected VAR PROJECT_ID SECRET_NAME"],
  ["2hunter2 dev b", "VAR: expected"],
  ["B ../hunter2 b", "PROJECT_ID: expected"],
  ["B dev b hunter2", "the flags are required, optional, ondemand and writable"],
  ["B dev b optional,ondemand", "optional and ondemand contradict each other"],
  ["B dev ondemand,writable", "SECRET_NAME: expected"],
  ["B dev ondemand", "a flag stands where SECRET_NAME should"],
  ["A dev b", "A is already on line 1"],
  ["VOGT_ENGINE_URL dev b", "VOGT_ENGINE_URL is one of the engine's own"],
])("%s is refused by its line, and not quoted", (line, cause) => {
  const parse = () => parseManifest(`A dev a\r\n\r\n${line}`);
  expect(parse).toThrow(`line 3: ${cause}`);
  expect(parse).not.toThrow("hunter2");
});
