import { realpathSync, statSync } from "node:fs";
import { resolve, sep } from "node:path";
import { codeOf, messageOf, Refusal } from "./errors.ts";

export function isInside(root: string, path: string): boolean {
  return path === root || path.startsWith(root.endsWith(sep) ? root : root + sep);
}

/** The real path of a directory that a caller named, which must be inside the (real) workspace root. */
export function workspaceDirectory(root: string, named: string, field: string): string {
  const refuse = (cause: string): Refusal => new Refusal("bad-request", `${field} ${JSON.stringify(named)} ${cause}`);
  if (named.includes("\0")) throw refuse("holds a NUL character");
  const wanted = resolve(root, named);
  let real: string;
  try {
    real = realpathSync.native(wanted);
  } catch (error) {
    if (!isInside(root, wanted)) throw refuse(`is outside the workspace ${root}`);
    throw refuse(codeOf(error) === "ENOENT" ? `does not exist in ${root}` : `cannot be used: ${messageOf(error)}`);
  }
  if (!isInside(root, real)) throw refuse(`is outside the workspace ${root}`);
  if (!statSync(real).isDirectory()) throw refuse("is not a directory");
  return real;
}
