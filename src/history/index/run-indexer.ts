import { constants, setPriority } from "node:os";
import { codeOf, messageOf } from "../../platform/errors.ts";
import { type Chore, IndexWriter } from "./writer.ts";

export type TurnOutcome = { done: boolean } | { error: string; code?: string };

/** The indexer's process: it takes a turn for each message, and ends when its engine lets go or dies. */
export function runIndexer(path: string): void {
  setPriority(constants.priority.PRIORITY_LOW);
  let writer: IndexWriter | undefined;
  const take = (chore: Chore): TurnOutcome => {
    try {
      writer ??= new IndexWriter(path);
      return { done: writer.turn(chore) };
    } catch (error) {
      return { error: messageOf(error), code: codeOf(error) };
    }
  };
  process.on("message", (chore: Chore) => process.send?.(take(chore)));
  process.on("disconnect", () => {
    writer?.index.close();
    process.exit();
  });
}
