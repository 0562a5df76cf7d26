import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { SizeMark } from "../pty/protocol.ts";
import type { Activity, StopRequest } from "./model.ts";

/** Times are epoch milliseconds. */
export const sessions = sqliteTable("sessions", {
  id: text().primaryKey(),
  name: text().notNull(),
  /** Null for the default shell. */
  command: text({ mode: "json" }).$type<string[]>(),
  template: text(),
  cwd: text().notNull(),
  scrollbackBytes: integer().notNull(),
  createdAt: integer().notNull(),
  activity: text().$type<Activity>().notNull(),
  activityChangedAt: integer().notNull(),
  turnStartedAt: integer().notNull(),
  stop: text({ mode: "json" }).$type<StopRequest>(),
  exitCode: integer(),
  endedAt: integer(),
  // While the host holds the terminal, it has the current value of these three.
  size: text({ mode: "json" }).$type<SizeMark>().notNull(),
  outputEnd: integer().notNull(),
  lastOutputAt: integer(),
});

export type SessionRecord = typeof sessions.$inferSelect;
