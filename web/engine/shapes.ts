import { EngineError } from "./refusal.ts";

const UNREADABLE = "Its reply is not one that this app can read. It may be of another version, or not an engine.";

/**
 * The merged pages sort and filter on what all engines send, so one engine's odd reply must stop here.
 * `texts` are the fields that those pages cannot do without.
 */
export function readable<Item>(list: Item[], ...texts: (keyof Item)[]): Item[] {
  const isWhole = (item: Item): boolean => texts.every((field) => typeof item?.[field] === "string");
  if (!Array.isArray(list) || !list.every(isWhole)) throw unreadable();
  return list;
}

export function unreadable(): EngineError {
  return new EngineError(200, UNREADABLE);
}
