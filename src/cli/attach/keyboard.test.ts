import { expect, test } from "bun:test";
import { controlKey } from "../keys.ts";
import { Keyboard } from "./keyboard.ts";

function heard(...reads: string[]) {
  let text = "";
  const keyboard = new Keyboard(controlKey("ctrl-\\"), {
    typed: (bytes) => (text += Buffer.from(bytes).toString()),
    detach: () => (text += "<detach>"),
  });
  for (const read of reads) keyboard.read(Buffer.from(read));
  return text;
}

test.each(["\x1c", "\x1b[92;5u", "\x1b[92;5:1u", "\x1b[92;197u", "\x1b[1105::92;5u", "\x1b[27;5;92~"])(
  "%j detaches, however it is split",
  (key) => {
    for (let cut = 0; cut < key.length; cut++) {
      expect(heard(`a${key.slice(0, cut)}`, `${key.slice(cut)}b`)).toBe("a<detach>");
    }
  },
);

test.each(["\\", "\x1b[92u", "\x1b[92;7u", "\x1b[92;5:3u", "\x1b[93;5u", "\x1b[27;3;92~", "\x1b[200~\x1c\x1b[201~"])(
  "%j is typed",
  (input) => expect(heard(...input)).toBe(input),
);

test("Esc alone is typed", async () => {
  const typed = Promise.withResolvers();
  new Keyboard(controlKey("ctrl-q"), { typed: typed.resolve, detach: typed.reject }).read(Buffer.from("\x1b"));
  expect(await typed.promise).toEqual(Buffer.from("\x1b"));
});
