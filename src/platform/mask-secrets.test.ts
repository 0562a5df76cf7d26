import { expect, test } from "bun:test";
import { maskSecrets } from "./mask-secrets.ts";

const JWT = `eyJ${"a".repeat(20)}.${"b".repeat(20)}.${"c".repeat(20)}`;

test("a JSON web token is masked", () => {
  expect(maskSecrets(`--jwt=${JWT} "${JWT}"`)).toBe('--jwt=[secret] "[secret]"');
});

test("a megabyte of false starts is left as it is", () => {
  const text = "eyJ-".repeat(250_000);
  expect(maskSecrets(text)).toBe(text);
});
