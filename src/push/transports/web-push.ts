import type { Database } from "../../platform/database.ts";
import { vapidKeys } from "../tables.ts";
import type { WebPushTarget } from "../targets.ts";
import { DeliveryError, type Message, post, type Route, requireSuccess } from "./http.ts";

/** What is left of the 4,096 bytes that every push service takes, after encryption (RFC 8291). */
const MAX_PAYLOAD_BYTES = 3993;

/** Loaded on first use, so that an engine without subscriptions does not pay for it. */
const library = (): Promise<typeof import("web-push")> => import("web-push");

export class WebPush {
  constructor(
    private readonly database: Database,
    private readonly subject: string,
  ) {}

  async keys(): Promise<typeof vapidKeys.$inferSelect> {
    const { generateVAPIDKeys } = await library();
    const stored = this.database.select().from(vapidKeys).get();
    return stored ?? this.database.insert(vapidKeys).values(generateVAPIDKeys()).returning().get();
  }

  async send({ endpoint, p256dh, auth }: WebPushTarget, message: Message, route: Route): Promise<void> {
    const { payload, ttlSeconds, urgent } = message;
    const json = JSON.stringify(payload);
    if (Buffer.byteLength(json) > MAX_PAYLOAD_BYTES) {
      throw new DeliveryError(`the notification is over ${MAX_PAYLOAD_BYTES} bytes`, "refused");
    }
    const { generateRequestDetails } = await library();
    const { headers, body } = generateRequestDetails({ endpoint, keys: { p256dh, auth } }, json, {
      vapidDetails: { subject: this.subject, ...(await this.keys()) },
      TTL: ttlSeconds,
      urgency: urgent ? "high" : "normal",
      topic: payload.tag,
    });
    requireSuccess(await post(new URL(endpoint), { headers, body: new Uint8Array(body) }, route), [404, 410]);
  }
}
