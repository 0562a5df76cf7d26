/** How long a socket may be silent after input before the person is warned. */
const STALLED_AFTER_MS = 3000;

/** The pings that follow input and have not been answered yet. A socket keeps order, so an answer covers all before. */
export class Receipts {
  private lastId = 0;
  private readonly waiting = new Map<number, (arrived: boolean) => void>();
  private timer: ReturnType<typeof setTimeout> | undefined;
  private stalled = false;

  constructor(private readonly onStalled: (stalled: boolean) => void) {}

  get awaited(): boolean {
    return this.waiting.size > 0;
  }

  expect(): { id: number; arrived: Promise<boolean> } {
    const id = ++this.lastId;
    this.timer ??= setTimeout(() => this.setStalled(true), STALLED_AFTER_MS);
    return { id, arrived: new Promise((resolve) => this.waiting.set(id, resolve)) };
  }

  answered(id: number): void {
    this.waiting.get(id)?.(true);
    this.waiting.delete(id);
    this.heard();
  }

  /** Any frame shows that the link is only slow. */
  heard(): void {
    clearTimeout(this.timer);
    this.timer = this.awaited ? setTimeout(() => this.setStalled(true), STALLED_AFTER_MS) : undefined;
    this.setStalled(false);
  }

  forget(): void {
    for (const resolve of this.waiting.values()) resolve(false);
    this.waiting.clear();
    this.heard();
  }

  private setStalled(stalled: boolean): void {
    if (stalled !== this.stalled) this.onStalled(stalled);
    this.stalled = stalled;
  }
}
