import type { TObject, TSchema } from "@sinclair/typebox";
import { messageOf, Refusal } from "../platform/errors.ts";

export const MAX_JSON_BODY_BYTES = 1024 * 1024;

/** The query with the types that the schema asks for. What does not convert stays text, for validation to refuse. */
export function queryOf(request: Request, schema: TObject): Record<string, unknown> {
  const given = new URL(request.url).searchParams;
  const fields = Object.entries(schema.properties).flatMap(([name, field]) => {
    const text = given.getAll(name).join(",");
    // An empty optional parameter counts as absent.
    return given.has(name) && (text !== "" || schema.required?.includes(name)) ? [[name, convert(text, field)]] : [];
  });
  return Object.fromEntries(fields);
}

function convert(text: string, field: TSchema): unknown {
  if (field.type === "array") return text.split(",").flatMap((item) => item.trim() || []);
  if (field.type === "integer" && /^-?\d+$/.test(text)) return Number(text);
  if (field.type === "boolean" && /^(true|false|1|0)$/.test(text)) return text === "true" || text === "1";
  return text;
}

/** The body as JSON whatever its Content-Type, since `curl -d` names a form. Undefined when there is none. */
export async function jsonBodyOf(request: Request, maxBytes: number = MAX_JSON_BODY_BYTES): Promise<unknown> {
  const tooLarge = (): Refusal => new Refusal("too-large", `the body is over ${maxBytes} bytes`);
  if (Number(request.headers.get("content-length")) > maxBytes) throw tooLarge();
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of request.body ?? []) {
      size += chunk.length;
      if (size > maxBytes) throw tooLarge();
      chunks.push(chunk);
    }
    return size === 0 ? undefined : JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks)));
  } catch (error) {
    throw error instanceof Refusal ? error : new Refusal("bad-request", `the body is not JSON: ${messageOf(error)}`);
  }
}
