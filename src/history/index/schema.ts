import { Database } from "bun:sqlite";
import { closeSync, openSync } from "node:fs";

/** A passage's rowid is its log's key shifted by this, plus its number, so a match names its session at no cost. */
export const PASSAGE_BITS = 28;

/** Number 0 holds the session's name and work item. */
export function passageId(key: number, number: number): number {
  return key * 2 ** PASSAGE_BITS + number;
}

/** When each stretch of a passage was shown: a character's position, and epoch milliseconds. */
export type Times = [position: number, at: number][];

/**
 * The index is a file of its own, which only the indexer writes, so that it never holds the engine's database locked.
 * All of it can be made again from the logs.
 */
export function openIndex(path: string): Database {
  closeSync(openSync(path, "a", 0o600));
  const index = new Database(path, { strict: true });
  index.run(`
    PRAGMA busy_timeout = 5000;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS logs (
      key INTEGER PRIMARY KEY,
      id TEXT NOT NULL UNIQUE,
      created_at INTEGER NOT NULL,
      position INTEGER NOT NULL DEFAULT 0,
      passages INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE IF NOT EXISTS screens (key INTEGER PRIMARY KEY, frame BLOB NOT NULL, state TEXT NOT NULL);
    CREATE VIRTUAL TABLE IF NOT EXISTS passages USING fts5(text, times UNINDEXED, position UNINDEXED, columnsize = 0);
  `);
  return index;
}
