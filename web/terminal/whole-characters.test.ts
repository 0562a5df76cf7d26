import { expect, test } from "bun:test";
import { WholeCharacters } from "./whole-characters.ts";

test("wherever two cuts fall, every write is whole characters and nothing is lost", () => {
  const text = "aÀ…🀄b😀";
  const bytes = Buffer.from(text);
  const strict = new TextDecoder("utf-8", { fatal: true });
  for (let first = 0; first <= bytes.length; first++) {
    for (let second = first; second <= bytes.length; second++) {
      const characters = new WholeCharacters();
      const frames = [bytes.subarray(0, first), bytes.subarray(first, second), bytes.subarray(second)];
      expect(frames.map((frame) => strict.decode(characters.take(frame))).join("")).toBe(text);
    }
  }
});

test("invalid bytes pass as they are", () => {
  const characters = new WholeCharacters();
  const frames = [[0x80, 0x80], [0xe2], [0x41], [0xff, 0x42]];
  expect(frames.flatMap((frame) => [...characters.take(Uint8Array.from(frame))])).toEqual(frames.flat());
});
