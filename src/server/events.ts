import { Type } from "@sinclair/typebox";
import type { AssistantChanged } from "../assistant/model.ts";
import type { ChatChanged } from "../chats/model.ts";
import type { CoreEvent } from "../front-door/model.ts";
import type { InboxEvent } from "../inbox/model.ts";
import { Refusal } from "../platform/errors.ts";
import { eventStream } from "../platform/event-stream.ts";
import type { Journal } from "../platform/journal.ts";
import { type Operation, operation } from "../platform/operation.ts";
import type { ResourcesEvent } from "../resources/sampler.ts";
import type { SessionEvent } from "../sessions/model.ts";
import type { TaskEvent } from "../tasks/run-model.ts";
import type { TurnsChanged } from "../turns/events.ts";

export type ServerEvent =
  | SessionEvent
  | InboxEvent
  | CoreEvent
  | TaskEvent
  | ChatChanged
  | TurnsChanged
  | AssistantChanged
  | { type: "lagged"; skipped: number };

const EVENTS_PER_WRITE = 256;
const MAX_SUBSCRIBERS = 2048;

/** `/api/events`. A subscriber is a number in the journal, so one that stops reading holds nothing back. */
export class EventStreams {
  readonly lag = { episodes: 0, events_skipped: 0 };
  subscribers = 0;
  private readonly broadcastTo = new Set<(text: string) => void>();

  constructor(private readonly journal: Journal<ServerEvent>) {}

  /** For news that the next one replaces. It has no id and is not stored; a slow reader gets only the latest. */
  broadcast(event: ResourcesEvent): void {
    if (this.broadcastTo.size === 0) return;
    const text = `data: ${JSON.stringify(event)}\n\n`;
    for (const receive of this.broadcastTo) receive(text);
  }

  operation(): Operation {
    return operation({
      id: "events.stream",
      summary: "Follow the engine's events; Last-Event-ID replays what was missed",
      method: "GET",
      path: "/api/events",
      access: "any",
      streams: true,
      response: Type.String(),
      responseType: "text/event-stream",
      run: (_, { request, signal }) => this.open(request?.headers.get("last-event-id") ?? "", signal),
    });
  }

  open(lastEventId: string, signal: AbortSignal): Response {
    if (!/^\d{0,15}$/.test(lastEventId)) throw new Refusal("bad-request", "Last-Event-ID: expected an event's id");
    if (this.subscribers >= MAX_SUBSCRIBERS)
      throw new Refusal("unavailable", `${MAX_SUBSCRIBERS} event streams are open`, 15);
    const { journal } = this;
    let seen = lastEventId ? Number(lastEventId) : journal.lastSeq;
    let news = "";

    const nextText = (): string => {
      // An id from the future is from another state directory, so the client knows nothing of this one.
      const skipped = seen > journal.lastSeq ? journal.lastSeq : journal.firstSeq - 1 - seen;
      if (skipped > 0 || seen > journal.lastSeq) {
        seen = Math.min(seen + skipped, journal.lastSeq);
        this.lag.episodes++;
        this.lag.events_skipped += skipped;
        return format(seen, { type: "lagged", skipped });
      }
      const entries = journal.after(seen).slice(0, EVENTS_PER_WRITE);
      seen = entries.at(-1)?.seq ?? seen;
      return entries.map(({ seq, value }) => format(seq, value)).join("");
    };

    return eventStream({
      keepAlive: ":ka\n\n",
      signal,
      next: () => {
        const text = nextText() + news;
        news = "";
        return text;
      },
      subscribe: (wake) => {
        const unsubscribe = journal.appended.subscribe(wake);
        const receive = (text: string): void => {
          news = text;
          wake();
        };
        this.broadcastTo.add(receive);
        this.subscribers++;
        return () => {
          this.subscribers--;
          this.broadcastTo.delete(receive);
          unsubscribe();
        };
      },
    });
  }
}

function format(id: number, event: ServerEvent): string {
  return `id: ${id}\ndata: ${JSON.stringify(event)}\n\n`;
}
