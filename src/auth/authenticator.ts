import { timingSafeEqual } from "node:crypto";
import { type Authenticate, CAPABILITIES, type Caller } from "../platform/access.ts";
import { Refusal } from "../platform/errors.ts";

const BREAK_GLASS: Caller = { name: "primary", credential: "break-glass", scopes: [], capabilities: CAPABILITIES };

function digest(token: string): Buffer {
  return new Bun.CryptoHasher("sha256").update(token).digest();
}

export function authenticator(breakGlassToken: string): Authenticate {
  const expected = digest(breakGlassToken);
  return async (token) => {
    if (!token) throw new Refusal("unauthorized", "no bearer token");
    if (timingSafeEqual(digest(token), expected)) return BREAK_GLASS;
    throw new Refusal("unauthorized", "the bearer token is not valid here");
  };
}
