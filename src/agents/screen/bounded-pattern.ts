/**
 * A user's JavaScript pattern, matched on this thread by a backtracker that counts its steps. Nothing interrupts the
 * runtime's own matcher, so it is given only single characters and anchors. RE2 is no substitute here: it has no
 * lookahead or backreference, and its `\s` misses the no-break space that agents draw.
 */
import { type AST, RegExpParser, visitRegExpAST } from "@eslint-community/regexpp";

/** The runtime finds where a match may start by this many characters, which bounds its work at each place. */
const MAX_LEAD = 16;
const FAILED = -1;
const ASCII_END = 128;

/** Matches the rest of the pattern from a place in the text, and gives where the match ends. */
type Step = (at: number) => number;
/** In a scope that `repeats`, the same step at the same place may fail once and succeed later. */
type Scope = { flags: string; backwards: boolean; repeats: boolean };
export type Match = { 0: string; index: number };

/** Pays for steps. `spend` throws a RangeError when there are none left, as a stack that overflows does. */
export type Meter = { spend(steps: number): void };

export class BoundedPattern {
  private readonly native: RegExp;
  private readonly lead: RegExp | undefined;
  private readonly first: Step;
  private readonly referenced = new Set<AST.Node>();
  private readonly captures = new Map<AST.Node, string | undefined>();
  private text = "";
  private searches = 0;

  /** `flags` must hold `u`. Throws for a source that is no pattern. */
  constructor(
    source: string,
    flags: string,
    private readonly meter: Meter,
  ) {
    this.native = new RegExp(source, flags);
    const tree = new RegExpParser().parsePattern(source, 0, source.length, { unicode: true });
    visitRegExpAST(tree, {
      onBackreferenceEnter: ({ resolved }) => {
        for (const group of [resolved].flat()) this.referenced.add(group);
      },
    });
    const leads = tree.alternatives.map(leadOf);
    this.lead = leads.includes("") ? undefined : new RegExp(leads.join("|"), `${flags}g`);
    this.first = this.either(tree, { flags, backwards: false, repeats: this.referenced.size > 0 }, (at) => at);
  }

  toString(): string {
    return String(this.native);
  }

  /** The first match that starts at `from` or later. */
  find(text: string, from: number = 0): Match | undefined {
    this.text = text;
    this.searches++;
    if (this.captures.size > 0) this.captures.clear();
    for (let index = from; index <= text.length; index = after(text, index)) {
      if (this.lead) {
        this.lead.lastIndex = index;
        index = this.lead.exec(text)?.index ?? FAILED;
        if (index === FAILED) break;
      }
      const end = this.first(index);
      if (end !== FAILED) return { 0: text.slice(index, end), index };
    }
    return undefined;
  }

  findLast(text: string): Match | undefined {
    let last: Match | undefined;
    for (let match = this.find(text); match; ) {
      last = match;
      match = this.find(text, match[0] ? match.index + match[0].length : after(text, match.index));
    }
    return last;
  }

  private either({ alternatives }: { alternatives: AST.Alternative[] }, scope: Scope, next: Step): Step {
    const branches = alternatives.map(({ elements }) =>
      (scope.backwards ? elements : elements.toReversed()).reduce(
        (rest: Step, element) => this.element(element, scope, rest),
        next,
      ),
    );
    return (at) => {
      for (const branch of branches) {
        this.meter.spend(1);
        const end = branch(at);
        if (end !== FAILED) return end;
      }
      return FAILED;
    };
  }

  private element(node: AST.Element, scope: Scope, next: Step): Step {
    if (node.type === "Group") return this.either(node, { ...scope, flags: flagsIn(node, scope.flags) }, next);
    if (node.type === "CapturingGroup") return this.capture(node, scope, next);
    if (node.type === "Backreference") return this.reference(node, scope, next);
    if (node.type === "Quantifier")
      return (isCharacter(node.element) ? this.run : this.loop).call(this, node, scope, next);
    if (isLookaround(node)) return this.lookaround(node, scope, next);
    const single = this.single(node, scope);
    return (at) => {
      const to = single(at);
      return to === FAILED ? FAILED : next(to);
    };
  }

  /** One character, or an anchor. */
  private single(node: AST.Node, { flags, backwards }: Scope): Step {
    const stepsBack = backwards && isCharacter(node);
    let sticky: RegExp | undefined;
    const tried: Step = (at) => {
      sticky ??= new RegExp(stepsBack ? `(?<=${node.raw})` : node.raw, `${flags}y`);
      sticky.lastIndex = at;
      if (!sticky.test(this.text)) return FAILED;
      return stepsBack ? before(this.text, at) : sticky.lastIndex;
    };
    // Asking the runtime costs several times as much as the rest of a step.
    const fitsAscii: boolean[] | undefined = isCharacter(node) && !backwards ? [] : undefined;
    return (at) => {
      this.meter.spend(1);
      const code = at < this.text.length ? this.text.charCodeAt(at) : ASCII_END;
      if (!fitsAscii || code >= ASCII_END) return tried(at);
      fitsAscii[code] ??= tried(at) !== FAILED;
      return fitsAscii[code] ? at + 1 : FAILED;
    };
  }

  /** A repeated character needs no stack. Where it failed from one place it fails from the later ones that it passed. */
  private run({ element, min, max, greedy }: AST.Quantifier, scope: Scope, next: Step): Step {
    const single = this.single(element, scope);
    const remembers = !scope.repeats && max === Infinity;
    let failed = { search: 0, from: 0, to: 0 };
    return (from) => {
      if (failed.search === this.searches && from >= failed.from && from <= failed.to) return FAILED;
      const ends: number[] = [];
      let to = from;
      for (let at = from, count = 0; at !== FAILED; at = count++ < max ? single(at) : FAILED) {
        to = at;
        if (count < min) continue;
        const end = greedy ? FAILED : next(at);
        if (end !== FAILED) return end;
        if (greedy) ends.push(at);
      }
      for (const at of ends.reverse()) {
        const end = next(at);
        if (end !== FAILED) return end;
      }
      if (remembers) failed = { search: this.searches, from, to };
      return FAILED;
    };
  }

  private loop({ element, min, max, greedy }: AST.Quantifier, scope: Scope, next: Step): Step {
    const inner = [...this.referenced].filter(({ start, end }) => start >= element.start && end <= element.end);
    let round = { count: 0, from: 0 };
    const again = (from: number, count: number): number => {
      if (count >= max) return FAILED;
      const outer = round;
      round = { count: count + 1, from };
      const end = this.having(inner, undefined, body, from);
      round = outer;
      return end;
    };
    const proceed = (at: number, count: number): number => {
      this.meter.spend(1);
      if (count < min) return again(at, count);
      const end = greedy ? again(at, count) : next(at);
      if (end !== FAILED) return end;
      return greedy ? next(at) : again(at, count);
    };
    // A round that is not required must take something.
    const body: Step = this.element(element, { ...scope, repeats: true }, (at) =>
      at === round.from && round.count > min ? FAILED : proceed(at, round.count),
    );
    return (at) => proceed(at, 0);
  }

  private capture(group: AST.CapturingGroup, scope: Scope, next: Step): Step {
    if (!this.referenced.has(group)) return this.either(group, scope, next);
    let from = 0;
    const body = this.either(group, scope, (at) =>
      this.having([group], this.text.slice(Math.min(from, at), Math.max(from, at)), next, at),
    );
    return (at) => {
      const outer = from;
      from = at;
      const end = body(at);
      from = outer;
      return end;
    };
  }

  private reference({ resolved }: AST.Backreference, { flags, backwards }: Scope, next: Step): Step {
    const groups = [resolved].flat();
    const folded = (text: string): string => (flags.includes("i") ? text.toLowerCase() : text);
    return (at) => {
      const wanted = groups.map((group) => this.captures.get(group)).join("");
      this.meter.spend(groups.length + wanted.length);
      const from = backwards ? at - wanted.length : at;
      if (from < 0 || folded(this.text.slice(from, from + wanted.length)) !== folded(wanted)) return FAILED;
      return next(backwards ? from : at + wanted.length);
    };
  }

  private lookaround(node: AST.LookaroundAssertion, { flags }: Scope, next: Step): Step {
    const body = this.either(node, { flags, backwards: node.kind === "lookbehind", repeats: true }, (at) => at);
    return (at) => {
      this.meter.spend(this.captures.size);
      const earlier = [...this.captures];
      const end = (body(at) === FAILED) === node.negate ? next(at) : FAILED;
      if (end !== FAILED || this.captures.size === 0) return end;
      this.captures.clear();
      for (const [group, text] of earlier) this.captures.set(group, text);
      return FAILED;
    };
  }

  /** Goes on with these groups holding `text`, and takes that back after a failure. */
  private having(groups: AST.Node[], text: string | undefined, next: Step, at: number): number {
    if (groups.length === 0) return next(at);
    this.meter.spend(groups.length);
    const earlier = groups.map((group) => this.captures.get(group));
    for (const group of groups) this.captures.set(group, text);
    const end = next(at);
    if (end === FAILED) for (const [index, group] of groups.entries()) this.captures.set(group, earlier[index]);
    return end;
  }
}

const isCharacter = ({ type }: AST.Node): boolean => type.startsWith("Character");
const isLookaround = (node: AST.Node): node is AST.LookaroundAssertion =>
  node.type === "Assertion" && "alternatives" in node;
const after = (text: string, at: number): number => at + ((text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1);
const before = (text: string, at: number): number => at - ((text.codePointAt(at - 2) ?? 0) > 0xffff ? 2 : 1);

/** The characters and anchors that an alternative opens with. */
function leadOf({ elements }: AST.Alternative): string {
  const opening = elements.slice(0, MAX_LEAD);
  const end = opening.findIndex((node) => !isCharacter(node) && (node.type !== "Assertion" || isLookaround(node)));
  return (end < 0 ? opening : opening.slice(0, end)).map(({ raw }) => raw).join("");
}

/** For a group such as `(?s-i:…)`. */
function flagsIn({ modifiers }: AST.Group, outer: string): string {
  const flags = new Set(outer + (modifiers?.add.raw ?? ""));
  return [...flags].filter((flag) => !modifiers?.remove?.raw.includes(flag)).join("");
}
