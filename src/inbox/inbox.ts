import type { Caller } from "../platform/access.ts";
import { Bus } from "../platform/bus.ts";
import { Refusal } from "../platform/errors.ts";
import type { Log } from "../platform/log.ts";
import type { InboxEvent, InboxItem, InboxReply } from "./model.ts";
import { byUrgency } from "./urgency.ts";

export type Question = {
  item: InboxItem;
  /** Default: everyone who may read the Inbox. To anyone else the question does not exist. */
  isFor?(caller: Caller): boolean;
  /** Refuses, with nothing done, when the question is no longer the one being asked. `bearer` is for a core. */
  answer(reply: InboxReply, caller: Caller, bearer: string | undefined): Promise<void>;
};

type InboxChange = { type: InboxEvent["type"]; item: InboxItem };

/** Every open question for a person. It stores nothing: whoever asks keeps the question, and posts it again at start. */
export class Inbox {
  readonly changes: Bus<InboxChange>;
  private readonly questions = new Map<string, Question>();

  constructor(log: Log) {
    this.changes = new Bus(log);
  }

  /** Those for one caller, or else all of them. */
  list(caller?: Caller): InboxItem[] {
    const items = [...this.questions.keys()].flatMap((id) => this.find(id, caller) ?? []);
    return items.sort(byUrgency);
  }

  find(id: string, caller?: Caller): InboxItem | undefined {
    const question = this.questions.get(id);
    return caller && question?.isFor?.(caller) === false ? undefined : question?.item;
  }

  /** Opens a question, or brings an open one up to date. */
  post(question: Question): void {
    const { item } = question;
    const known = this.find(item.id);
    this.questions.set(item.id, question);
    if (!Bun.deepEquals(known, item)) this.changes.publish({ type: known ? "inbox-updated" : "inbox-opened", item });
  }

  /** Lists a question that was announced before the engine restarted. */
  restore(question: Question): void {
    this.questions.set(question.item.id, question);
  }

  close(id: string): void {
    const item = this.find(id);
    if (!item) return;
    this.questions.delete(id);
    this.changes.publish({ type: "inbox-closed", item });
  }

  async answer(id: string, reply: InboxReply, caller: Caller, bearer: string | undefined): Promise<void> {
    const question = this.find(id, caller) && this.questions.get(id);
    if (!question) throw new Refusal("conflict", "this question is no longer open; nothing was typed");
    await question.answer(reply, caller, bearer);
  }
}
