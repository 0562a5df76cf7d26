import { withQuery } from "./query.ts";

/** `dir` is the top of the tree, and `file` what is open beside it. `dir` may be absolute. */
export function filesRoute(place: { dir?: string; file?: string; line?: number }): string {
  return withQuery("/files", place);
}
