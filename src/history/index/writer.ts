import type { Database } from "bun:sqlite";
import { listSegments } from "../../pty/log/segments.ts";
import { replay } from "../replay.ts";
import { openIndex, passageId, type Times } from "./schema.ts";
import { PIECE_BYTES, type ShownLine, Transcriber } from "./transcriber.ts";

const TURN_MS = 200;
const PASSAGE_CHARS = 4096;

type LogToIndex = { id: string; dir: string; label: string; createdAt: number; ended: boolean };
export type Chore = { index: LogToIndex } | { forget: string };

type Progress = { key: number; position: number; passages: number };

/** Keeps the index, in short turns. Each is one transaction with its progress, so a crash costs only that turn. */
export class IndexWriter {
  readonly index: Database;
  private turnEndsAt = 0;

  constructor(path: string) {
    this.index = openIndex(path);
  }

  /** False when the chore needs another turn. */
  turn(chore: Chore): boolean {
    this.turnEndsAt = performance.now() + TURN_MS;
    const work = (): boolean => ("index" in chore ? this.advance(chore.index) : this.forget(chore.forget));
    return this.index.transaction(work).immediate();
  }

  private advance({ id, dir, label, createdAt, ended }: LogToIndex): boolean {
    this.index.query("INSERT OR IGNORE INTO logs (id, created_at) VALUES (?, ?)").run(id, createdAt);
    const progress = this.progressOf(id) as Progress;
    const { key } = progress;
    this.index.query("INSERT OR REPLACE INTO passages (rowid, text) VALUES (?, ?)").run(passageId(key, 0), label);
    const transcriber = this.resume(key);
    const done = this.transcribe(dir, transcriber, progress);
    this.store(transcriber.take(done), progress);
    this.index.query("UPDATE logs SET position = $position, passages = $passages WHERE key = $key").run(progress);
    if (ended && done) this.index.query("DELETE FROM screens WHERE key = ?").run(key);
    else {
      const { frame, ...state } = transcriber.state();
      this.index.query("INSERT OR REPLACE INTO screens VALUES (?, ?, ?)").run(key, frame, JSON.stringify(state));
    }
    transcriber.dispose();
    // The index of an endless session is bounded by its log's cap.
    return this.dropUntil(key, listSegments(dir)[0] ?? 0) && done;
  }

  private forget(id: string): boolean {
    const key = this.progressOf(id)?.key;
    if (key === undefined) return true;
    if (!this.dropUntil(key, Number.POSITIVE_INFINITY)) return false;
    this.index.query("DELETE FROM passages WHERE rowid = ?").run(passageId(key, 0));
    this.index.query("DELETE FROM screens WHERE key = ?").run(key);
    this.index.query("DELETE FROM logs WHERE key = ?").run(key);
    return true;
  }

  private progressOf(id: string): Progress | null {
    return this.index.query<Progress, [string]>("SELECT key, position, passages FROM logs WHERE id = ?").get(id);
  }

  private resume(key: number): Transcriber {
    const saved = this.index
      .query<{ frame: Uint8Array; state: string }, [number]>("SELECT frame, state FROM screens WHERE key = ?")
      .get(key);
    return new Transcriber(saved ? { ...JSON.parse(saved.state), frame: saved.frame } : undefined);
  }

  /** Moves `progress` on. True at the end of the log. */
  private transcribe(dir: string, transcriber: Transcriber, progress: Progress): boolean {
    for (const step of replay(dir, progress.position)) {
      if ("mark" in step) {
        transcriber.mark(step.mark);
        continue;
      }
      for (let rest = step.bytes; rest.length > 0; ) {
        transcriber.write(rest.subarray(0, PIECE_BYTES));
        rest = rest.subarray(PIECE_BYTES);
        progress.position = step.end - rest.length;
        if (performance.now() > this.turnEndsAt) return false;
      }
    }
    return true;
  }

  private store(lines: ShownLine[], progress: Progress): void {
    const insert = this.index.query("INSERT INTO passages (rowid, text, times, position) VALUES (?, ?, ?, ?)");
    let text = "";
    let times: Times = [];
    for (const [number, line] of lines.entries()) {
      if (line.at !== times.at(-1)?.[1]) times.push([text.length, line.at]);
      text += `${line.text}\n`;
      if (text.length < PASSAGE_CHARS && number < lines.length - 1) continue;
      insert.run(passageId(progress.key, ++progress.passages), text, JSON.stringify(times), progress.position);
      [text, times] = ["", []];
    }
  }

  /** Deletes the passages that end at or before an offset. False when the turn ran out first. */
  private dropUntil(key: number, offset: number): boolean {
    const oldest = this.index.query<{ rowid: number; position: number }, [number, number]>(
      "SELECT rowid, position FROM passages WHERE rowid > ? AND rowid < ? ORDER BY rowid LIMIT 64",
    );
    // Its own allowance, or a flood would leave it no time.
    for (const endsAt = performance.now() + TURN_MS; performance.now() < endsAt; ) {
      const old = oldest.all(passageId(key, 0), passageId(key + 1, 0)).filter(({ position }) => position <= offset);
      if (old.length === 0) return true;
      for (const { rowid } of old) this.index.query("DELETE FROM passages WHERE rowid = ?").run(rowid);
    }
    return false;
  }
}
