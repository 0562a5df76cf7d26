import { expect, test } from "bun:test";
import { describeTarget, findPaths, targetOfUri } from "./link-targets.ts";

test.each([
  ["    at run (/srv/app/main.ts:12:5)", ["/srv/app/main.ts:12"]],
  ["web/a.tsx(7,31): error TS2322", ["web/a.tsx:7"]],
  ['  File "tool.py", line 9, in <module>', ["tool.py:9"]],
  ["Edited docs/café.md. See ../x.c:3 and bin/run:4", ["docs/café.md", "../x.c:3", "bin/run:4"]],
  ["and/or 12:30:05 v1.2.3 127.0.0.1:8080 localhost:3000 1/2:3 e.g. https://example.com/a.js:4", []],
])("paths in %j", (text, expected) => {
  expect(findPaths(text).map(({ target }) => describeTarget(target))).toEqual(expected);
});

test("only addresses that run nothing are followed", () => {
  const kinds = (...uris) => uris.map((uri) => targetOfUri(uri).kind);
  expect(kinds("HTTPS://example.com", "mailto:a@example.com")).toEqual(["web", "web"]);
  const unsafe = [" Java\tScript:alert(1)", "data:text/html,x", "blob:https://a/b", "ssh://a", "#/x", "file:///%"];
  expect(kinds(...unsafe)).toEqual(unsafe.map(() => "refused"));
  expect(describeTarget(targetOfUri("https://example.com:login@other.example/a"))).toBe("https://other.example/a");
  expect(targetOfUri("file://box/srv/a%20b.txt#L4")).toEqual({ kind: "file", path: "/srv/a b.txt", line: 4 });
});
