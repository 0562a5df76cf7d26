const PATIENCE_MS = 20_000;

/** Gives the first result of `check` that does not throw. For facts that no event announces, such as a file's content. */
export async function eventually<Result>(check: () => Result | Promise<Result>, patienceMs = PATIENCE_MS) {
  const giveUpAt = performance.now() + patienceMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > giveUpAt) throw error;
    }
    await Bun.sleep(15);
  }
}

/** A list that grows, and a way to wait until it satisfies a condition. */
export class Arrivals<Item> {
  readonly items: Item[] = [];
  private waiters = new Set<() => void>();

  push(item: Item) {
    this.items.push(item);
    for (const waiter of this.waiters) waiter();
  }

  until<Result>(check: (items: Item[]) => Result, describe = () => JSON.stringify(this.items.slice(-8))) {
    return new Promise<NonNullable<Result>>((resolve, reject) => {
      const timer = setTimeout(() => {
        this.waiters.delete(waiter);
        reject(new Error(`never happened: ${check}\nlatest: ${describe().slice(-2000)}`));
      }, PATIENCE_MS);
      const waiter = () => {
        const result = check(this.items);
        if (!result) return;
        clearTimeout(timer);
        this.waiters.delete(waiter);
        resolve(result);
      };
      this.waiters.add(waiter);
      waiter();
    });
  }

  find(matches: (item: Item) => unknown) {
    return this.until((items) => items.find(matches));
  }
}
