import { existsSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { Apart } from "../platform/apart.ts";
import { Refusal } from "../platform/errors.ts";
import type { Log } from "../platform/log.ts";
import { isDamage } from "../platform/machine-faults.ts";
import type { StatePaths } from "../platform/state-paths.ts";
import type { SessionRegistry } from "../sessions/registry.ts";
import type { Session } from "../sessions/session.ts";
import { IndexerProcess } from "./index/indexer-process.ts";
import type { Hit, IndexQuery } from "./index/query.ts";
import type { HistoryStore } from "./store.ts";
import type { HistoryRow } from "./tables.ts";

const INDEX_AFTER_MS = 15_000;
const SEARCH_WAITS_MS = 2000;
const MAX_WORDS = 32;

type Parts = { store: HistoryStore; registry: SessionRegistry; paths: StatePaths; log: Log };

/** Decides what the indexer does and when, and searches what it has made. Both happen in other processes. */
export class SearchIndex {
  private readonly indexer: IndexerProcess;
  private readonly searches = new Apart<IndexQuery, Hit[] | "damaged">("history-search");
  /** The sessions that wait for a turn, in order. A long log goes to the back after each. */
  private readonly queue = new Map<string, PromiseWithResolvers<boolean>>();
  /** How far each running session had printed when the indexer last reached its end. */
  private indexedTo = new WeakMap<Session, number>();
  private readonly printedAtLastLook = new WeakMap<Session, number>();
  /** The sessions that the latest catch-up did not want. A flood that had a turn would otherwise never be done. */
  private putOff = new Set<string>();
  private timer: Timer | undefined;
  private working = false;
  /** Made good later, so that the engine starts with a database that cannot be written. */
  private isMissing: boolean;
  private isDamaged = false;

  constructor(
    private readonly parts: Parts,
    private readonly lifetime: AbortSignal,
  ) {
    this.indexer = new IndexerProcess(parts.paths.historyIndex);
    this.isMissing = !existsSync(parts.paths.historyIndex);
    lifetime.addEventListener("abort", () => {
      clearTimeout(this.timer);
      this.indexer.release();
    });
  }

  /** Indexes in a while, and goes on doing so for as long as any session is busy. */
  schedule(): void {
    if (this.lifetime.aborted) return;
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      void this.catchUp((session) => !this.outrunsItsLog(session));
      if (this.parts.registry.list().some(({ record }) => record.activity === "running")) this.schedule();
    }, INDEX_AFTER_MS).unref();
  }

  /** Settles when every session with something new has had a turn, and says whether one was enough. It never fails. */
  async catchUp(isWanted: (running: Session) => boolean = () => true): Promise<boolean> {
    const { store, registry, log } = this.parts;
    try {
      if (this.isDamaged && !this.working) this.discard();
      if (this.isMissing) store.indexAllAgain();
      this.isMissing = false;
      const printed = registry.list().filter((one) => one.alive && one.terminal.end > (this.indexedTo.get(one) ?? 0));
      this.putOff = new Set(printed.filter((one) => !isWanted(one)).map(({ id }) => id));
      const due = [...printed.map(({ id }) => id), ...store.withChore("forget"), ...store.withChore("index")];
      const turns = due.filter((id) => !this.putOff.has(id)).map((id) => this.enqueue(id));
      return (await Promise.all(turns)).every(Boolean);
    } catch (error) {
      log.error({ err: error }, "could not read what history has to index");
      return false;
    }
  }

  /** Gives the indexer a moment, and says whether that was enough. */
  caughtUp(): Promise<boolean> {
    return Promise.race([this.catchUp(), Bun.sleep(SEARCH_WAITS_MS).then(() => false)]);
  }

  async search(text: string, limit: number, without: string[]): Promise<Hit[]> {
    const words = text.split(/[\s\p{Cc}]+/u).filter((word) => /[\p{L}\p{N}]/u.test(word));
    if (words.length > MAX_WORDS) throw new Refusal("bad-request", `q has over ${MAX_WORDS} words`);
    if (words.length === 0 || limit === 0) return [];
    await this.caughtUp();
    const { paths, store } = this.parts;
    const query = { path: paths.historyIndex, words, limit, without: [...without, ...store.withChore("forget")] };
    const hits = await this.searches.run(query);
    if (!hits) throw new Refusal("unavailable", "the search took too long; try fewer or rarer words");
    if (hits !== "damaged") return hits;
    this.isDamaged = true;
    this.schedule();
    throw new Refusal("unavailable", "the search index was damaged, and is being made again", 5);
  }

  /** Such a flood would keep the indexer busy with text that is dropped before anybody can search it. */
  private outrunsItsLog(session: Session): boolean {
    const before = this.printedAtLastLook.get(session) ?? 0;
    this.printedAtLastLook.set(session, session.terminal.end);
    return session.record.activity === "running" && session.terminal.logStart > before;
  }

  /** All of the index can be made again from the logs. */
  private discard(): void {
    const { paths, log } = this.parts;
    log.warn({ event: "history.index_damaged" }, "the search index is damaged, and will be made again");
    this.indexer.release();
    for (const suffix of ["-wal", "-shm", ""]) rmSync(paths.historyIndex + suffix, { force: true });
    this.indexedTo = new WeakMap();
    this.isDamaged = false;
    this.isMissing = true;
  }

  private enqueue(id: string): Promise<boolean> {
    const turn = this.queue.get(id) ?? Promise.withResolvers<boolean>();
    this.queue.set(id, turn);
    if (!this.working) void this.work();
    return turn.promise;
  }

  private async work(): Promise<void> {
    this.working = true;
    for (const [id, turn] of this.queue) {
      if (this.lifetime.aborted) return;
      this.queue.delete(id);
      let finished = false;
      try {
        finished = await this.takeTurn(id);
        if (!finished && !this.putOff.has(id)) void this.enqueue(id);
      } catch (error) {
        this.parts.log.error({ err: error, session_id: id }, "could not bring the search index up to date");
        this.isDamaged ||= isDamage(error);
      }
      turn.resolve(finished);
    }
    this.working = false;
    if (this.isDamaged) this.schedule();
  }

  /** False when there is more to do. */
  private async takeTurn(id: string): Promise<boolean> {
    const { store, registry, paths } = this.parts;
    const row = store.find(id);
    if (!row) return true;
    if (row.chore === "forget") return this.forget(id);
    const session = registry.find(id);
    const printed = session?.terminal.end ?? 0;
    const { createdAt, endedAt } = row;
    const log = { id, dir: paths.outputDir(id), label: labelOf(row), createdAt, ended: endedAt !== null };
    if (!(await this.indexer.turn({ index: log })) || this.lifetime.aborted) return false;
    if (session) this.indexedTo.set(session, printed);
    // It may have ended, or been renamed or deleted, during the turn.
    if (!Bun.deepEquals(store.find(id), row)) return false;
    if (row.chore) store.setChore(id, null);
    return true;
  }

  private async forget(id: string): Promise<boolean> {
    // Again, in case the engine that was asked to delete it did not live to.
    await rm(this.parts.paths.outputDir(id), { recursive: true, force: true });
    if (!(await this.indexer.turn({ forget: id })) || this.lifetime.aborted) return false;
    this.parts.store.delete(id);
    return true;
  }
}

/** What a session is found by, besides its output. */
export function labelOf({ name, workItem }: HistoryRow): string {
  return workItem ? `${name}\n${workItem}` : name;
}
