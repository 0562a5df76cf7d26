import type { InboxItem } from "../../src/inbox/model.ts";
import type { Engine } from "../engine/engine.ts";
import { serviceWorkerUrl } from "../security/trusted-types.ts";
import type { Kept, OpenRoute } from "./service-worker.ts";

/** Browsers have service workers only on HTTPS and localhost. */
export const hasWorkers = "serviceWorker" in navigator;

export function registerWorker(baseUrl: URL): Promise<ServiceWorkerRegistration> {
  return navigator.serviceWorker.register(serviceWorkerUrl(""), { scope: baseUrl.href });
}

/** This engine's own, and never that of another engine higher up the same site. */
export async function findWorker(baseUrl: URL): Promise<ServiceWorkerRegistration | undefined> {
  const found = hasWorkers ? await navigator.serviceWorker.getRegistration(baseUrl) : undefined;
  return found?.scope === baseUrl.href ? found : undefined;
}

/** Installs the worker, follows taps on its notifications, and closes those whose question is over. */
export function linkWorker({ client, events }: Engine): (() => void) | undefined {
  if (!hasWorkers) return undefined;
  // The app works without it, and turning notifications on reports the cause.
  registerWorker(client.baseUrl).catch(() => undefined);

  const follow = ({ data }: MessageEvent<OpenRoute>): void => {
    if (data.type === "open") location.hash = data.hash;
  };
  navigator.serviceWorker.addEventListener("message", follow);

  async function closeAnswered(): Promise<void> {
    const shown = (await (await findWorker(client.baseUrl))?.getNotifications()) ?? [];
    const questions = shown.filter(({ data }) => (data as Kept).inbox_id);
    if (questions.length === 0) return;
    const open = (await client.request<InboxItem[]>("GET", "api/inbox")).map(({ id }) => id);
    for (const question of questions) if (!open.includes(question.data.inbox_id)) question.close();
  }
  const stopListening = events.subscribe(({ type }) => {
    // What a failure leaves behind is closed by the next push.
    if (["inbox-closed", "resync"].includes(type)) closeAnswered().catch(() => undefined);
  });

  return () => {
    navigator.serviceWorker.removeEventListener("message", follow);
    stopListening();
  };
}
