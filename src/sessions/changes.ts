import { withDeadline } from "../platform/deadline.ts";
import type { Journal, JournalEntry } from "../platform/journal.ts";
import { timestamp } from "../platform/schema.ts";
import type { Activity, Change, ChangeKind } from "./model.ts";
import type { SessionRegistry } from "./registry.ts";
import type { Session } from "./session.ts";

const MAX_SUMMARY_CHARS = 120;

type StoredChange = Omit<Change, "seq">;

type ChangePage = { changes: Change[]; next_cursor: number; truncated: boolean };
type AwaitedChange = { outcome: "changed" | "timeout"; change?: Change; next_cursor: number };
type ChangeFilter = { ids: string[]; kinds?: readonly ChangeKind[] };

const CHANGE_OF_ACTIVITY: Partial<Record<Activity, [ChangeKind, string]>> = {
  "waiting-for-input": ["ready", "is waiting for input"],
  "awaiting-approval": ["approval", "needs approval"],
  hibernated: ["hibernated", "was hibernated"],
  exited: ["exited", "exited"],
  stopped: ["exited", "was stopped"],
  errored: ["errored", "failed"],
};

/** The changes that a supervisor of many sessions acts on, numbered so that it can ask what it missed. */
export class ChangeFeed {
  constructor(
    private readonly journal: Journal<StoredChange>,
    registry: SessionRegistry,
  ) {
    registry.events.subscribe(({ event, session }) => {
      if (event.type === "session-blocked" && session.alive) {
        if (event.blocked) this.record(session, "blocked", `is blocked: ${event.blocked.reason}`);
        else this.record(session, "unblocked", "is no longer blocked");
      }
      if (event.type === "session-woken") this.record(session, "woken", "was woken");
      if (event.type === "session-budget") this.record(session, "budget", event.summary, "");
      const [kind, words] = (event.type === "activity" && CHANGE_OF_ACTIVITY[event.state]) || [];
      if (!kind) return;
      this.record(session, kind, kind === "errored" ? `${words} with code ${session.record.exitCode}` : `${words}`);
    });
  }

  record(session: Session, kind: ChangeKind, words: string, subject: string = session.record.name): void {
    const summary = [...`${subject} ${words}`.trim()].slice(0, MAX_SUMMARY_CHARS).join("");
    this.journal.append({ at: timestamp(Date.now()), session: session.id, summary, kind });
  }

  /** `truncated`: there are more than `limit`, or some after `since` are no longer kept. */
  since(since: number, filter: ChangeFilter, limit: number): ChangePage {
    const matching = this.journal.after(since).flatMap((entry) => select(entry, filter) ?? []);
    const changes = matching.slice(0, limit);
    const more = matching.length > limit;
    return {
      changes,
      next_cursor: more ? (changes.at(-1) as Change).seq : this.journal.lastSeq,
      truncated: more || since + 1 < this.journal.firstSeq,
    };
  }

  async next(
    cursor: number | "now",
    filter: ChangeFilter,
    timeoutMs: number,
    signal: AbortSignal,
  ): Promise<AwaitedChange> {
    const kept = cursor === "now" ? undefined : this.since(cursor, filter, 1).changes[0];
    const change =
      kept ??
      (await withDeadline(timeoutMs, signal, (deadline) =>
        this.journal.appended.first((entry) => select(entry, filter), deadline),
      ));
    return change
      ? { outcome: "changed", change, next_cursor: change.seq }
      : { outcome: "timeout", next_cursor: this.journal.lastSeq };
  }
}

function select({ seq, value }: JournalEntry<StoredChange>, { ids, kinds }: ChangeFilter): Change | undefined {
  const wanted = (ids.length === 0 || ids.includes(value.session)) && (!kinds || kinds.includes(value.kind));
  return wanted ? { seq, ...value } : undefined;
}
