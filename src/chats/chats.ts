import { objectOf } from "../agents/json.ts";
import type { Inbox } from "../inbox/inbox.ts";
import { type Caller, invalidToken } from "../platform/access.ts";
import type { Attachment } from "../platform/attachments.ts";
import type { Config } from "../platform/config/load.ts";
import type { Database } from "../platform/database.ts";
import { endsWithin, every } from "../platform/deadline.ts";
import { Refusal } from "../platform/errors.ts";
import type { EventSink } from "../platform/journal.ts";
import type { Log } from "../platform/log.ts";
import type { Call } from "../platform/operation.ts";
import type { StatePaths } from "../platform/state-paths.ts";
import type { Launcher } from "../sessions/launch.ts";
import type { SessionRegistry } from "../sessions/registry.ts";
import { workItemLabel } from "../sessions/reports.ts";
import { chatDirectory } from "./agent.ts";
import { decodeFiles, withAttachments } from "./attachments.ts";
import { personAnswering } from "./cards.ts";
import { ChatFeed } from "./feed.ts";
import { LiveChat } from "./live-chat.ts";
import type * as wire from "./model.ts";
import { MAX_WAIT_SECONDS } from "./model.ts";
import { chosenModel, Offers } from "./offers.ts";
import { enforceMemory, killLeftovers, toEvict } from "./processes.ts";
import { promotionSpec } from "./promotion.ts";
import { relocate } from "./relocation.ts";
import { ChatStore, type NewEntry } from "./store.ts";
import type { ChatRow } from "./tables.ts";
import { Transcripts } from "./transcript.ts";

const DEFAULT_TAIL = 500;
const MAX_TAIL = 5000;
const MAX_WAITING_MESSAGES = 8;
const MEMORY_CHECK_MS = 2000;
const ENGINE_STOPPED: NewEntry = { kind: "error", text: "The engine stopped during this turn.", retryable: true };

type ChatParts = {
  config: Config;
  paths: StatePaths;
  log: Log;
  database: Database;
  events: EventSink<wire.ChatChanged>;
  inbox: Inbox;
  launcher: Launcher;
  registry: SessionRegistry;
};

type Message = { text: string; attachments: Attachment[]; by: string; waitSeconds?: number };

/** Quick chats: conversations with an agent CLI that has no terminal. */
export class Chats {
  private readonly offers: Offers;
  private readonly feed = new ChatFeed();
  private readonly store: ChatStore;
  private readonly transcripts: Transcripts;
  private readonly live = new Map<string, LiveChat>();
  private readonly promoting = new Set<string>();
  private rssBytes = 0;

  constructor(private readonly parts: ChatParts) {
    this.offers = new Offers(parts.config);
    this.store = new ChatStore(parts.database);
    const activityOf = (id: string) => this.live.get(id)?.activity ?? ({ state: "idle", live: false } as const);
    this.transcripts = new Transcripts({ ...parts, store: this.store, feed: this.feed, activityOf });
  }

  /** Clears up after an engine that died. */
  async start(lifetime: AbortSignal): Promise<void> {
    const { config, log } = this.parts;
    const unfinished = this.store.unfinished();
    await killLeftovers(unfinished);
    for (const { id, inTurn } of unfinished) {
      this.transcripts.attempt(() => {
        if (inTurn) this.transcripts.append(id, ENGINE_STOPPED);
        this.transcripts.change(id, { inTurn: false, processMark: null });
      });
    }
    every(MEMORY_CHECK_MS, lifetime, log, async () => {
      this.rssBytes = await enforceMemory([...this.live.values()], config.chat_max_rss);
    });
  }

  async close(): Promise<void> {
    await Promise.all([...this.live.values()].map((chat) => chat.stop(ENGINE_STOPPED)));
  }

  config(): wire.ChatConfig | undefined {
    const drivers = this.offers.available.map(({ name, label, models }) => ({ name, label, models }));
    return drivers.length > 0 ? { drivers } : undefined;
  }

  figures(): wire.ChatFigures | undefined {
    const running = [...this.live.values()].filter(({ agent }) => agent).length;
    return this.config() && { running, rss_bytes: running > 0 ? this.rssBytes : 0 };
  }

  list(query: wire.ChatQuery): wire.ChatSummary[] {
    this.offers.requireAny();
    return this.store.list(query).map((row) => this.transcripts.summary(row));
  }

  detail(id: string, tail: number = DEFAULT_TAIL): wire.ChatDetail {
    const row = this.get(id);
    const live = this.live.get(row.id);
    const entries = this.store.entries(row.id, Math.min(tail, MAX_TAIL));
    return {
      ...this.transcripts.summary(row),
      entries,
      approvals: live?.cards.pending ?? [],
      partial: live?.recorder.partial,
    };
  }

  follow(id: string, signal: AbortSignal): Response {
    return this.feed.open(this.get(id).id, signal);
  }

  async create(body: wire.ChatCreate, { caller, signal }: Call): Promise<wire.ChatSendResult> {
    this.offers.requireAny();
    const { message: text = "", wait_secs: waitSeconds } = body;
    const offer = this.offers.choose(body.driver);
    const creator = actorOf(caller, body.creator);
    const attachments = decodeFiles(body.files);
    const hasMessage = text.trim() !== "" || attachments.length > 0;
    const now = Date.now();
    const given = { title: body.title, model: chosenModel(offer, body.model), workItem: workItemLabel(body.work_item) };
    // Refused here, so that no empty chat is left behind.
    if (hasMessage) toEvict([...this.live.values()], creator, this.parts.config);
    const row = this.store.insert({
      id: crypto.randomUUID(),
      driver: offer.name,
      creator,
      createdAt: now,
      updatedAt: now,
      ...given,
    });
    if (hasMessage) return this.deliver(row, { text, attachments, by: creator, waitSeconds }, signal);
    return { chat: this.transcripts.change(row.id), entries: [], finished: true };
  }

  send(
    id: string,
    { text, files, by, wait_secs: waitSeconds }: wire.ChatSend,
    call: Call,
  ): Promise<wire.ChatSendResult> {
    const row = this.unpromoted(id);
    const attachments = decodeFiles(files);
    if (text.trim() === "" && attachments.length === 0) throw new Refusal("bad-request", "text is blank");
    return this.deliver(row, { text, attachments, by: actorOf(call.caller, by), waitSeconds }, call.signal);
  }

  decide(id: string, approvalId: string, decision: wire.ChatDecision, caller: Caller): wire.ChatApproval {
    const row = this.get(id);
    const person = personAnswering(caller, decision.person);
    const decided = this.live.get(row.id)?.cards.decide(approvalId, decision, person);
    if (decided) return decided;
    if (this.store.hasClosed(row.id, approvalId)) throw new Refusal("conflict", "the approval is no longer pending");
    throw new Refusal("not-found");
  }

  setModel(id: string, model: string): wire.ChatSummary {
    const row = this.unpromoted(id);
    if (!model.trim()) throw new Refusal("bad-request", "model is blank");
    return this.transcripts.change(row.id, { model: chosenModel(this.offers.of(row.driver), model) });
  }

  async interrupt(id: string, { name }: Caller): Promise<wire.ChatSummary> {
    await this.live.get(this.get(id).id)?.interrupt({ kind: "notice", text: `Stopped by ${name}.`, by: name });
    return this.transcripts.summary(this.get(id));
  }

  archive(id: string, archived: boolean): wire.ChatSummary {
    return this.transcripts.change(this.get(id).id, { archived });
  }

  async promote(id: string, request: wire.ChatPromote, caller: Caller): Promise<wire.ChatPromotion> {
    const { config, launcher, registry } = this.parts;
    const row = this.unpromoted(id);
    const offer = this.offers.of(row.driver);
    const spec = registry.permitted(promotionSpec(row, offer, request, config), caller);
    this.promoting.add(row.id);
    try {
      // A request that is wrong must not cost the chat its turn.
      await launcher.vet(spec);
      await this.live.get(row.id)?.stop({ kind: "notice", text: "Stopped, to continue in a terminal." });
      const sessionId = crypto.randomUUID();
      await relocate({ config, offer, row, directory: launcher.record(sessionId, spec).cwd });
      const session = (await registry.start(sessionId, spec)).summary();
      const text = `Continued in the terminal session ${JSON.stringify(session.name)}.`;
      this.transcripts.append(row.id, { kind: "notice", text, by: caller.name });
      return { chat: this.transcripts.change(row.id, { promotedSession: session.id }), session };
    } finally {
      this.promoting.delete(row.id);
    }
  }

  /** `read` gives the body, which is not read for a stranger. */
  async gate(
    id: string,
    token: string,
    read: () => Promise<wire.GateRequest>,
    signal: AbortSignal,
  ): Promise<wire.GateAnswer> {
    const agent = this.live.get(this.get(id).id)?.agent;
    if (!agent?.gate.accepts(token) || agent.cause !== undefined) throw invalidToken();
    const { tool_name: name, tool_use_id, tool_input } = await read();
    const verdict = await agent.gate.fromHook({ id: tool_use_id, name, input: objectOf(tool_input) }, signal);
    return verdict.allowed ? {} : { decision: "block", reason: verdict.reason };
  }

  private get(id: string): ChatRow {
    this.offers.requireAny();
    return this.store.get(id);
  }

  private unpromoted(id: string): ChatRow {
    const row = this.get(id);
    if (row.promotedSession) throw new Refusal("conflict", `the chat goes on in session ${row.promotedSession}`);
    if (this.promoting.has(row.id)) throw new Refusal("conflict", "the chat is being promoted");
    return row;
  }

  /** Nothing is awaited before the message is queued, so two at once cannot both take the last place. */
  private async deliver(row: ChatRow, message: Message, signal: AbortSignal): Promise<wire.ChatSendResult> {
    const { text, attachments, by, waitSeconds = 0 } = message;
    const { config, paths, launcher } = this.parts;
    const known = this.live.get(row.id);
    if (known && known.waitingCount >= MAX_WAITING_MESSAGES)
      throw new Refusal("conflict", `${MAX_WAITING_MESSAGES} messages are waiting for their turn`);
    const offer = this.offers.of(row.driver);
    const evicted = known?.holdsPlace ? undefined : toEvict([...this.live.values()], row.creator, config);
    const directory = chatDirectory(paths, row.id);
    const prompt = withAttachments(text, attachments, directory);
    const named = attachments.map(({ name, mimeType }) => ({ name, mime_type: mimeType }));
    const { seq } = this.transcripts.append(row.id, {
      kind: "user",
      text,
      by,
      attachments: named.length > 0 ? named : undefined,
    });

    const { store, transcripts } = this;
    const own = { store, transcripts, directory, offer, engineUrl: launcher.engineUrl ?? "" };
    const chat = known ?? new LiveChat(row, { ...this.parts, ...own, onRest: () => this.live.delete(row.id) });
    this.live.set(row.id, chat);
    const turn = chat.send(prompt, evicted?.agent?.stop());
    const finished =
      waitSeconds > 0 && (await endsWithin(Math.min(waitSeconds, MAX_WAIT_SECONDS) * 1000, turn, signal));
    // A wait that ended because its credential was revoked must not hand over what it saw.
    if (signal.reason instanceof Refusal) throw signal.reason;
    return { chat: transcripts.summary(store.get(row.id)), entries: store.entries(row.id, MAX_TAIL, seq), finished };
  }
}

/** The core relays many people with one credential, and names them. */
function actorOf({ credential, name }: Caller, relayed: string | undefined): string {
  return (credential === "stack-secret" && relayed?.trim()) || name;
}
