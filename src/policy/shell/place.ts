import { resolve } from "node:path";
import { isKnown, UNKNOWN } from "./words.ts";

/** One way in which things may stand at some point of a command line. */
export type Place = {
  /** The working directory; unless `sure`, the last one that was known. */
  dir: string;
  sure: boolean;
  /** The variables that steer git, as the line has set them. */
  env: Record<string, string>;
  /** What the line has changed outside the shell: repositories' branches and settings. */
  changed: Record<string, string>;
};

const STEERS_GIT = /^(GIT_(DIR|CONFIG\w*)|HOME|XDG_CONFIG_HOME)=/;

export function pathIn({ dir, sure }: Place, path: string): string {
  return isKnown(path) && (sure || path.startsWith("/")) ? resolve(dir, path) : UNKNOWN;
}

export function movedTo(place: Place, path: string): Place {
  return { ...place, dir: isKnown(path) ? resolve(place.dir, path) : place.dir, sure: isKnown(pathIn(place, path)) };
}

export function withVariables(place: Place, assignments: string[]): Place {
  const steering = assignments.filter((text) => STEERS_GIT.test(text)).map((text) => text.split(/=(.*)/s));
  return { ...place, env: { ...place.env, ...Object.fromEntries(steering) } };
}

export function withChanges(place: Place, changes: Place["changed"]): Place {
  return { ...place, changed: { ...place.changed, ...changes } };
}
