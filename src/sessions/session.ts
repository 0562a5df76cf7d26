import { join as shellJoin } from "shlex";
import { Bus } from "../platform/bus.ts";
import type { Log } from "../platform/log.ts";
import { timestamp } from "../platform/schema.ts";
import type { Terminal } from "../pty/terminal.ts";
import { ActivityTracker } from "./activity.ts";
import { LiveScreen } from "./live-screen.ts";
import type { Activity, SessionDetail, SessionEvent, SessionScreen, SessionSummary } from "./model.ts";
import { showsPromptGlyph } from "./prompts.ts";
import type { SessionStore } from "./store.ts";
import type { SessionRecord } from "./tables.ts";

const STORE_RETRY_MS = 5000;

export type SessionContext = {
  store: SessionStore;
  log: Log;
  idleAfterMs: number;
  screenRestAfterMs: number;
  publish(event: SessionEvent, session: Session): void;
};

/** One session: its record, its terminal, and what is known of both. */
export class Session {
  readonly screen: LiveScreen;
  /** This session's share of the engine's events. */
  readonly events: Bus<SessionEvent>;
  /** Settles once the exit has been recorded and announced. */
  readonly ended: Promise<void>;
  private readonly tracker: ActivityTracker;
  private storeRetry: Timer | undefined;

  constructor(
    readonly record: SessionRecord,
    readonly terminal: Terminal,
    private readonly context: SessionContext,
  ) {
    const { log } = context;
    this.events = new Bus(log);
    this.screen = new LiveScreen(terminal, {
      log,
      restAfterMs: context.screenRestAfterMs,
      onParsed: (chunk) => this.tracker.parsed(chunk),
    });
    this.tracker = new ActivityTracker(record.activity, {
      idleAfterMs: context.idleAfterMs,
      judgedUntil: record.outputEnd,
      view: () => this.screen.latestView,
      onChange: (activity) => this.become(activity),
    });
    terminal.changed.subscribe((change) => change === "resized" && this.note({}));
    this.ended = new Promise((resolve) => {
      const end = (): void => resolve(this.recordExit());
      // Deferred, so that the registry holds the session before its first event.
      if (terminal.exit) queueMicrotask(end);
      else terminal.changed.subscribe((change) => change === "exited" && end());
    });
  }

  get id(): string {
    return this.record.id;
  }

  get alive(): boolean {
    return this.record.exitCode === null;
  }

  /** Changes the record, or throws with it unchanged when the change cannot be stored. */
  update(fields: Partial<SessionRecord>): void {
    this.context.store.update(this.id, fields);
    Object.assign(this.record, fields);
  }

  /** Changes the record for something that has happened whether or not it can be stored. False when it cannot. */
  note(fields: Partial<SessionRecord>): boolean {
    const { size, end: outputEnd, lastOutputAt = null } = this.terminal;
    Object.assign(this.record, fields, { size, outputEnd, lastOutputAt });
    try {
      this.context.store.update(this.id, this.record);
      return true;
    } catch (error) {
      this.context.log.error({ err: error, session_id: this.id }, "could not store the session's state");
      return false;
    }
  }

  publish(event: SessionEvent): void {
    this.context.publish(event, this);
    this.events.publish(event);
  }

  typed(atOffset: number, submits: boolean): void {
    this.tracker.typed(atOffset, submits);
  }

  summary(): SessionSummary {
    const { record, terminal } = this;
    return {
      id: record.id,
      name: record.name,
      activity: record.activity,
      alive: this.alive,
      exit_code: record.exitCode,
      scrollback_bytes: Math.min(terminal.end, record.scrollbackBytes),
      scrollback_pos: terminal.end,
      cwd: record.cwd,
      cols: terminal.size.cols,
      rows: terminal.size.rows,
      created_at: timestamp(record.createdAt),
      activity_changed_at: timestamp(record.activityChangedAt),
      pid: this.alive ? terminal.pid : undefined,
      command: record.command ? shellJoin(record.command) : undefined,
      template: record.template ?? undefined,
      title: this.screen.knownTitle,
      stop: record.stop ?? undefined,
      ...this.turnTiming(),
    };
  }

  async detail(tailBytes: number = this.record.scrollbackBytes): Promise<SessionDetail> {
    const { offset, bytes } = await this.terminal.readTail(Math.min(tailBytes, this.record.scrollbackBytes));
    return { summary: this.summary(), scrollback_pos: offset + bytes.length, scrollback_base64: bytes.toBase64() };
  }

  async readScreen(scrollbackLines: number = 0): Promise<SessionScreen> {
    await this.screen.catchUp();
    const scrollback = await this.screen.scrollback(scrollbackLines);
    this.tracker.settle();
    const { cols, rows, lines, cursor, title } = this.screen.latestView;
    const { activity } = this.record;
    return {
      id: this.id,
      cols,
      rows,
      lines,
      cursor,
      title,
      activity,
      alive: this.alive,
      ready: activity === "waiting-for-input" || (activity === "idle" && showsPromptGlyph(lines)),
      scrollback_pos: this.screen.offset,
      scrollback: scrollback.length > 0 ? scrollback : undefined,
      ...this.turnTiming(),
    };
  }

  close(): void {
    clearTimeout(this.storeRetry);
    this.tracker.stop();
    this.screen.close();
  }

  private turnTiming(): Pick<SessionSummary, "turn_started_at" | "last_output_at"> {
    const { lastOutputAt } = this.terminal;
    return {
      turn_started_at: timestamp(this.record.turnStartedAt),
      last_output_at: lastOutputAt === undefined ? undefined : timestamp(lastOutputAt),
    };
  }

  private become(activity: Activity): void {
    const now = Date.now();
    const startsTurn = activity === "running" && this.record.activity !== "awaiting-approval";
    this.note({ activity, activityChangedAt: now, ...(startsTurn && { turnStartedAt: now }) });
    this.announceActivity();
  }

  private announceActivity(): void {
    const { activity: state, activityChangedAt, turnStartedAt } = this.record;
    const times = { activity_changed_at: timestamp(activityChangedAt), turn_started_at: timestamp(turnStartedAt) };
    this.publish({ type: "activity", id: this.id, state, ...times });
  }

  private async recordExit(): Promise<void> {
    this.tracker.stop();
    const { exit } = this.terminal;
    if (!exit) return;
    if (this.alive) {
      const activity = this.record.stop ? "stopped" : exit.code === 0 ? "exited" : "errored";
      this.note({ activity, activityChangedAt: exit.at, exitCode: exit.code, endedAt: exit.at });
      this.announceActivity();
      this.publish({ type: "session-killed", id: this.id, exit_code: exit.code });
    }
    if (this.terminal.isHosted) await this.releaseTerminal();
  }

  /** The host keeps the exit, and any output that the disk refused, until both are safe without it. */
  private async releaseTerminal(): Promise<void> {
    await this.screen.catchUp();
    // Only the host knows the sizes that a replay of the log would need.
    this.screen.rest();
    const released =
      this.note({}) &&
      (await this.terminal.release().then(
        () => true,
        () => false,
      ));
    if (!released) this.storeRetry = setTimeout(() => void this.releaseTerminal(), STORE_RETRY_MS).unref();
  }
}
