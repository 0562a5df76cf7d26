import { messageOf, Refusal } from "./errors.ts";
import { readUpTo } from "./streams.ts";

export const MAX_JSON_BODY_BYTES = 1024 * 1024;

/** The body as JSON whatever its Content-Type, since `curl -d` names a form. Undefined when there is none. */
export async function jsonBodyOf(request: Request, maxBytes: number = MAX_JSON_BODY_BYTES): Promise<unknown> {
  const tooLarge = (): Refusal => new Refusal("too-large", `the body is over ${maxBytes} bytes`);
  if (Number(request.headers.get("content-length")) > maxBytes) throw tooLarge();
  try {
    const bytes = await readUpTo(request.body, maxBytes, tooLarge);
    return bytes.length === 0 ? undefined : JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch (error) {
    throw error instanceof Refusal ? error : new Refusal("bad-request", `the body is not JSON: ${messageOf(error)}`);
  }
}
