/// <reference lib="webworker" />
/**
 * Built as `sw.js` beside the page, so its scope is one engine. It must import only types: it is a classic script.
 * It caches nothing, so an upgrade is never hidden behind an old app.
 */
import type { Buttons, NoticeData, PushPayload } from "../../src/push/model.ts";

declare const self: ServiceWorkerGlobalScope;

/** What a notification keeps for its taps. */
export type Kept = NoticeData & { sent_at: number; token?: string };
export type OpenRoute = { type: "open"; hash: string };

type Shown = NotificationOptions & { data: Kept; actions?: Buttons["actions"]; renotify?: boolean };

const OFFLINE_PAGE = `<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="dark light">
<title>Vogt</title><script>setTimeout(() => location.reload(), 3000)</script>
<body style="font:16px system-ui;text-align:center;margin:35vh 24px">
<h1 style="font-size:20px">The engine cannot be reached</h1><p>This page keeps trying.</p>`;

const inScope = (path: string): URL => new URL(path, self.registration.scope);

self.addEventListener("install", (event) => event.waitUntil(self.skipWaiting()));
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

self.addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.mode !== "navigate" || new URL(request.url).pathname !== inScope(".").pathname) return;
  const offline = (): Response => new Response(OFFLINE_PAGE, { status: 503, headers: { "content-type": "text/html" } });
  event.respondWith(fetch(request).catch(offline));
});

self.addEventListener("push", (event) => {
  if (event.data) event.waitUntil(receive(event.data.json()));
});

self.addEventListener("notificationclick", (event) => {
  const { notification, action } = event;
  notification.close();
  event.waitUntil(action ? press(notification, action) : openRoute(notification.data));
});

/** Every push is shown: browsers cancel the subscription of a worker that keeps one quiet. */
async function receive({ title, body, data, tag, sent_at, buttons, open_tags }: PushPayload): Promise<void> {
  // Before the new one: Chromium forgets a notification if it is asked for the list while that is being drawn.
  for (const other of await self.registration.getNotifications()) {
    const earlier: Kept = other.data;
    if (earlier.inbox_id && earlier.sent_at < sent_at && open_tags?.includes(other.tag) === false) other.close();
  }
  const kept = { ...data, sent_at, token: buttons?.token };
  await show(title, { body, tag, data: kept, actions: buttons?.actions, renotify: true });
}

function show(title: string, options: Shown): Promise<void> {
  return self.registration.showNotification(title, { icon: inScope("icon-192.png").href, ...options });
}

async function press({ title, tag, data }: Notification, action: string): Promise<void> {
  const { token, ...kept }: Kept = data;
  const problem = await fetch(inScope("api/push/answer"), {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ token, action }),
    signal: AbortSignal.timeout(20_000),
  })
    .then(async (response) => (response.ok ? undefined : `Not answered: ${causeOf(await response.json())}.`))
    .catch(() => "The engine did not reply. Tap to see whether the question is still open.");
  // Under a tag of its own, so that it cannot replace the session's next question.
  if (problem) await show(title, { body: problem, tag: `${tag}-problem`, data: { ...kept, inbox_id: undefined } });
}

/** The error without its class. */
function causeOf({ error }: { error: string }): string {
  return error.replace(/^[a-z ]+: /, "");
}

async function openRoute({ card_url, url }: Kept): Promise<void> {
  const address = inScope(`.${card_url ?? url}`);
  const pages = await self.clients.matchAll({ type: "window" });
  const page = pages.find((client) => new URL(client.url).pathname === address.pathname);
  // A message, since navigating would reload the app.
  page?.postMessage({ type: "open", hash: address.hash } satisfies OpenRoute);
  await (page ? page.focus() : self.clients.openWindow(address));
}
