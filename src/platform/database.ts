import { Database as Sqlite } from "bun:sqlite";
import { closeSync, openSync } from "node:fs";
import { type BunSQLiteDatabase, drizzle } from "drizzle-orm/bun-sqlite";
import { migrate } from "drizzle-orm/bun-sqlite/migrator";
import { MIGRATIONS_DIR } from "./build-info.ts";
import { CommandError, messageOf } from "./errors.ts";

export type Database = BunSQLiteDatabase & { $client: Sqlite };

export function openDatabase(path: string): Database {
  try {
    // SQLite gives its WAL files the mode of the database file.
    closeSync(openSync(path, "a", 0o600));
    const sqlite = new Sqlite(path, { strict: true });
    sqlite.run("PRAGMA busy_timeout = 250");
    sqlite.run("PRAGMA journal_mode = WAL");
    // In WAL mode this survives a killed process; only a power cut can cost the last commits.
    sqlite.run("PRAGMA synchronous = NORMAL");
    sqlite.run("PRAGMA foreign_keys = ON");
    const database = drizzle({ client: sqlite, casing: "snake_case" });
    migrate(database, { migrationsFolder: MIGRATIONS_DIR });
    return database;
  } catch (error) {
    throw new CommandError(`cannot open the database ${path}: ${messageOf(error)}`);
  }
}
