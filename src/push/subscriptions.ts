import { asc, eq, sql } from "drizzle-orm";
import type { Authenticator } from "../auth/authenticator.ts";
import { actorKey, type Caller, isAdmin } from "../platform/access.ts";
import type { Database } from "../platform/database.ts";
import { Refusal } from "../platform/errors.ts";
import { optionalTimestamp, timestamp } from "../platform/schema.ts";
import type { PushSubscription } from "./model.ts";
import { withDefaults } from "./preferences.ts";
import { pushButtons, pushSubscriptions, type Subscription } from "./tables.ts";
import { describeTarget, idOf } from "./targets.ts";

const MAX_SUBSCRIPTIONS = 1000;
const MAX_OF_ONE_ACTOR = 50;

type Draft = Pick<Subscription, "target" | "owner" | "credential"> & { label: string | undefined };

export function isOwnedBy({ owner }: Subscription, caller: Caller): boolean {
  return actorKey(owner) === actorKey(caller);
}

export class Subscriptions {
  constructor(
    private readonly database: Database,
    private readonly credentials: Pick<Authenticator, "resolve">,
  ) {}

  all(): Subscription[] {
    return this.database.select().from(pushSubscriptions).orderBy(asc(pushSubscriptions.createdAt)).all();
  }

  find(id: string): Subscription | undefined {
    return this.database.select().from(pushSubscriptions).where(eq(pushSubscriptions.id, id)).get();
  }

  managedBy(caller: Caller): Subscription[] {
    const managesAll = caller.kind === "person" && isAdmin(caller);
    return this.all().filter((subscription) => managesAll || isOwnedBy(subscription, caller));
  }

  /** A device that subscribes again keeps its preferences, and passes to whoever is signed in on it now. */
  add(draft: Draft): Subscription {
    const id = idOf(draft.target);
    const others = this.all().filter((other) => other.id !== id);
    if (others.filter((other) => isOwnedBy(other, draft.owner)).length >= MAX_OF_ONE_ACTOR) {
      throw new Refusal("conflict", `you have ${MAX_OF_ONE_ACTOR} subscriptions already; remove some`);
    }
    if (others.length >= MAX_SUBSCRIPTIONS) {
      throw new Refusal("conflict", `there are already ${MAX_SUBSCRIPTIONS} subscriptions`);
    }
    const known = this.find(id);
    if (known && !isOwnedBy(known, draft.owner)) {
      this.database.delete(pushButtons).where(eq(pushButtons.subscriptionId, id)).run();
    }
    return this.database
      .insert(pushSubscriptions)
      .values({ ...draft, id, prefs: withDefaults(), createdAt: Date.now() })
      .onConflictDoUpdate({ target: pushSubscriptions.id, set: { ...draft, lastError: null } })
      .returning()
      .get();
  }

  update(id: string, fields: Partial<Subscription>): void {
    this.database
      .update(pushSubscriptions)
      .set({ id, ...fields })
      .where(eq(pushSubscriptions.id, id))
      .run();
  }

  remove(id: string): void {
    this.database.delete(pushSubscriptions).where(eq(pushSubscriptions.id, id)).run();
  }

  addToDigest(id: string, title: string): void {
    const { digestCount, digestSince } = pushSubscriptions;
    const now = Date.now();
    this.database
      .update(pushSubscriptions)
      .set({
        digestCount: sql`${digestCount} + 1`,
        digestSince: sql`coalesce(${digestSince}, ${now})`,
        digestLastAt: now,
        digestLastTitle: title,
      })
      .where(eq(pushSubscriptions.id, id))
      .run();
  }

  /** Keeps whatever was counted while the digest of `sent` was on its way. */
  clearDigest(sent: Subscription): void {
    const digestCount = Math.max(0, (this.find(sent.id)?.digestCount ?? 0) - sent.digestCount);
    this.update(sent.id, { digestCount, digestSince: digestCount > 0 ? sent.digestLastAt : null });
  }

  /** Its owner as they are now. Refuses, and ends the subscription, once the credential that made it has ended. */
  async authenticate({ id, credential }: Subscription): Promise<Caller> {
    try {
      return await this.credentials.resolve(credential);
    } catch (error) {
      // The device may have subscribed again meanwhile, with a new login.
      if (hasEnded(error) && Bun.deepEquals(this.find(id)?.credential, credential)) this.remove(id);
      throw error;
    }
  }

  /** The same, but undefined in place of the refusal. A core's outage says nothing, so the stored owner stands. */
  currentOwner(subscription: Subscription): Promise<Caller | undefined> {
    return this.authenticate(subscription).catch((error) => (hasEnded(error) ? undefined : subscription.owner));
  }

  async removeOrphans(): Promise<void> {
    for (const subscription of this.all()) await this.currentOwner(subscription);
  }
}

function hasEnded(error: unknown): boolean {
  return error instanceof Refusal && error.status === 401;
}

export function describeSubscription(subscription: Subscription, viewer: Caller): PushSubscription {
  const { id, label, prefs, owner } = subscription;
  return {
    id,
    label,
    created_at: timestamp(subscription.createdAt),
    kind: describeTarget(subscription.target),
    prefs,
    pending_digest_count: subscription.digestCount,
    pending_digest_since: optionalTimestamp(subscription.digestSince),
    owner: owner.name,
    own: isOwnedBy(subscription, viewer),
    last_sent_at: optionalTimestamp(subscription.lastSentAt),
    last_error: subscription.lastError,
  };
}
