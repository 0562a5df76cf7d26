import { BoundedPattern, type Match } from "./bounded-pattern.ts";

/** 5 to 20 ms of work. An ordinary pattern takes at most a few steps for each character on the screen. */
const STEPS_FOR_ONE = 500_000;
const STEPS_FOR_ALL = 4 * STEPS_FOR_ONE;
const SPENT = new RangeError("no steps are left");

/** The steps that the patterns of a rules file have for one look at a screen. */
export class Allowance {
  look = 0;
  left = STEPS_FOR_ALL;

  constructor(readonly onSpent: (problem: string) => void) {}

  renew(): void {
    this.look++;
    this.left = STEPS_FOR_ALL;
  }
}

/** A pattern of the rules file. Once it has used up its steps, it matches nothing until the next look. */
export class UserPattern {
  private readonly pattern: BoundedPattern;
  private look = -1;
  private left = 0;

  constructor(
    source: string,
    flags: string,
    private readonly label: string,
    private readonly allowance: Allowance,
  ) {
    this.pattern = new BoundedPattern(source, flags, this);
  }

  toString(): string {
    return String(this.pattern);
  }

  test(text: string): boolean {
    return this.exec(text) !== undefined;
  }

  exec(text: string): Match | undefined {
    return this.metered(() => this.pattern.find(text));
  }

  findLast(text: string): Match | undefined {
    return this.metered(() => this.pattern.findLast(text));
  }

  spend(steps: number): void {
    this.left -= steps;
    this.allowance.left -= steps;
    if (this.left < 0 || this.allowance.left < 0) throw SPENT;
  }

  private metered(search: () => Match | undefined): Match | undefined {
    if (this.look !== this.allowance.look) [this.look, this.left] = [this.allowance.look, STEPS_FOR_ONE];
    if (this.left < 0 || this.allowance.left < 0) return undefined;
    try {
      this.spend(1);
      return search();
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.left = -1;
      const others = this.allowance.left < 0 ? ", as did the patterns after it" : "";
      this.allowance.onSpent(`${this.label} ran out of steps on a screen and counted as no match${others}`);
      return undefined;
    }
  }
}
