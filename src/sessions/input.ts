import { Refusal } from "../platform/errors.ts";
import type { WriteOptions } from "../pty/protocol.ts";
import { MAX_INPUT_BYTES } from "./model.ts";
import type { Session } from "./session.ts";

const ENTER = 0x0d;
const LINE_FEED = 0x0a;

export type Input = WriteOptions & {
  bytes: Uint8Array;
  /** Follows the bytes with Enter, in the same write. */
  submit?: boolean;
};

/** Every way of typing into a session comes through here. Resolves once the host has the input. */
export async function typeInto(session: Session, { bytes, submit, ...conditions }: Input): Promise<void> {
  if (bytes.length > MAX_INPUT_BYTES) {
    throw new Refusal("bad-request", `input of ${bytes.length} bytes is over the limit of ${MAX_INPUT_BYTES}`);
  }
  const typed = submit ? Buffer.concat([bytes, Uint8Array.of(ENTER)]) : bytes;
  const offsetBefore = session.terminal.end;
  const outcome = await session.terminal.write(typed, conditions);
  if (outcome === "exited") throw new Refusal("pty", "the session has exited");
  if (outcome === "output-moved")
    throw new Refusal("conflict", "the session has printed more since if_pos; nothing was typed");
  if (outcome === "input-full")
    throw new Refusal("conflict", "the program is not reading its input fast enough; nothing was typed");
  if (outcome === "written") session.typed(offsetBefore, typed.includes(ENTER) || typed.includes(LINE_FEED));
}
