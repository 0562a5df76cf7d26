import { expect, test } from "bun:test";
import { UserPattern } from "./user-pattern.ts";

test("a user's pattern finds the first match, and where the last one ends", () => {
  const prompt = new UserPattern("^❯\\s\\w*");
  const screen = "😀\n❯ One\nsaid ❯ two\n❯\u00a0three\nfooter";
  expect(prompt.exec(screen)).toEqual(["❯ One"]);
  expect(screen.slice(prompt.endOfLast(screen))).toBe("\nfooter");
  expect(prompt.endOfLast("said ❯ two")).toBeUndefined();
});
