import { integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const journalEntries = sqliteTable(
  "journal_entries",
  {
    journal: text().notNull(),
    seq: integer().notNull(),
    value: text({ mode: "json" }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.journal, table.seq] })],
);
