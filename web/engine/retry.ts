const FIRST_DELAY_MS = 150;
/** Low, because an engine restarts in about a second and a person is watching. */
const MAX_DELAY_MS = 3000;

/** Schedules reconnection attempts, further apart each time, and at once when the device comes back. */
export class Retry {
  private failures = 0;
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly attempt: () => void,
    private readonly lifetime: AbortSignal,
  ) {
    onDeviceWake(() => this.timer !== undefined && this.run(), lifetime);
    lifetime.addEventListener("abort", () => clearTimeout(this.timer));
  }

  schedule(): void {
    if (this.lifetime.aborted) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.run(), Math.min(MAX_DELAY_MS, FIRST_DELAY_MS * 1.6 ** this.failures++));
  }

  succeeded(): void {
    this.failures = 0;
  }

  private run(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.attempt();
  }
}

/** The network is back, or the page is in front again. */
export function onDeviceWake(listener: () => void, signal: AbortSignal): void {
  addEventListener("online", listener, { signal });
  document.addEventListener("visibilitychange", () => document.hidden || listener(), { signal });
}
