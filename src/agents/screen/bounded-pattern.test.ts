import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { BoundedPattern } from "./bounded-pattern.ts";
import { Allowance, UserPattern } from "./user-patterns.ts";

const pick = fc.constantFrom;
const quantifier = pick("", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{0,2}", "{1,}?");
const { either } = fc.letrec<Record<string, string>>((tie) => ({
  either: fc.array(tie("sequence"), { minLength: 1, maxLength: 2 }).map((parts) => parts.join("|")),
  sequence: fc.array(tie("element"), { maxLength: 3 }).map((parts) => parts.join("")),
  element: fc.oneof(
    { maxDepth: 3 },
    fc.tuple(pick("a", "b", "A", ".", "\\s", "[^a]", "\\p{L}", "😀", "\\1"), quantifier).map((parts) => parts.join("")),
    pick("a", "b", "^", "$", "\\b"),
    fc.tuple(pick("(", "(", "(?:"), tie("either"), pick(")"), quantifier).map((parts) => parts.join("")),
    fc.tuple(pick("(?=", "(?!", "(?<=", "(?<!"), tie("either"), pick(")")).map((parts) => parts.join("")),
  ),
}));
const source = either.map((text) => (/\((?!\?)/.test(text) ? text : text.replaceAll("\\1", "b")));
const screen = fc.array(pick("a", "a", "b", "B", "\u00a0", "\n"), { maxLength: 7 }).map((parts) => parts.join(""));

function expectSame(source: string, text: string) {
  const pattern = new BoundedPattern(source, "imu", { spend() {} });
  const matches = [...text.matchAll(new RegExp(source, "gimu"))].map(({ 0: found, index }) => ({ 0: found, index }));
  expect([pattern.find(text), pattern.findLast(text)]).toEqual([matches[0], matches.at(-1)]);
}

test("a pattern finds what the runtime's own matcher finds", () => {
  const numRuns = 1000 * Number(process.env.PROPERTY_SCALE ?? 1);
  fc.assert(fc.property(source, screen, expectSame), { seed: 1, numRuns });
  for (const source of ["(?<q>['\"]).*?\\k<q>", "(?-i:A)(?s:.)", "(?<=😀.)\\S", "[^a]{2}$", "(?<=\\1(.))."]) {
    expectSame(source, 'a\nA\n"it\'s" 😀😀😀b');
  }
});

function userPatterns(...sources: string[]) {
  const warnings: string[] = [];
  const allowance = new Allowance((warning) => warnings.push(warning));
  return { warnings, allowance, patterns: sources.map((source) => new UserPattern(source, "imu", source, allowance)) };
}

test.each(["(a+)+$", "(?=(a+)+\\1$)", "(?<=!(a|a)*)!", "(?:a{1,50}){1,50}$"])(
  "%s is given up for one look, and the next pattern is not",
  (source) => {
    const { patterns, warnings, allowance } = userPatterns(source, "a!");
    expect(patterns.map((pattern) => pattern.test(`${"a".repeat(60)}!`))).toEqual([false, true]);
    expect(warnings).toEqual([`${source} ran out of steps on a screen and counted as no match`]);
    allowance.renew();
    expect(patterns[0]?.test("!a!aa")).toBe(true);
  },
);

test("all patterns together have a limit too, which ordinary ones stay under on a large screen", () => {
  const screen = `${`${"a".repeat(300)}!\n`.repeat(100)}12 tokens`;
  const ordinary = userPatterns(".*tokens", "\\w+ tokens", "^\\s*\\d+", "[^]*tokens$", "(?<!a)\\d\\d(?= )");
  expect(ordinary.patterns.filter((pattern) => !pattern.test(screen))).toEqual([]);
  const { patterns, warnings } = userPatterns(...Array(100).fill("(a+)+$"));
  expect(patterns.filter((pattern) => pattern.test(screen))).toEqual([]);
  expect(warnings).toHaveLength(4);
  expect(warnings.at(-1)).toEndWith("as did the patterns after it");
});
