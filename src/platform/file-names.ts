import { isUtf8 } from "node:buffer";

/**
 * A file name is any bytes, and JSON and URLs carry only text. So a byte that is not part of a UTF-8 character is
 * spelled as the private-use character U+10FF00 + byte. A name that really holds one of those is spelled byte by byte.
 */
const STAND_IN_BASE = 0x10ff00;
const STAND_IN = /([\u{10ff80}-\u{10ffff}])/u;

/** The text for a name or path that the file system, or a program such as git, gave as bytes. */
export function nameOf(given: Uint8Array): string {
  const bytes = Buffer.from(given.buffer, given.byteOffset, given.length);
  const whole = textOf(bytes);
  if (whole !== undefined) return whole;
  let name = "";
  for (let at = 0; at < bytes.length; ) {
    const lead = bytes[at] as number;
    const length = lead < 0xc0 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    const character = textOf(bytes.subarray(at, at + length));
    name += character ?? String.fromCodePoint(STAND_IN_BASE + lead);
    at += character ? length : 1;
  }
  return name;
}

function textOf(bytes: Buffer): string | undefined {
  const text = isUtf8(bytes) ? bytes.toString() : undefined;
  return text === undefined || STAND_IN.test(text) ? undefined : text;
}

/** The reverse of `nameOf`, for `node:fs`. */
export function onDisk(path: string): Buffer {
  const pieces = path.split(STAND_IN);
  return Buffer.concat(
    pieces.map((piece, at) =>
      at % 2 ? Buffer.of((piece.codePointAt(0) as number) - STAND_IN_BASE) : Buffer.from(piece),
    ),
  );
}

/** Whether the path can be a program's argument or directory, which Bun takes only as text. */
export function isPlainText(path: string): boolean {
  return !STAND_IN.test(path);
}
