import { type ChangeDesc, MapMode, type Text } from "@codemirror/state";

const BOM = "\ufeff";
const NAMES: Record<string, string> = { "\n": "LF", "\r\n": "CRLF", "\r": "CR" };

/** What the editor does not hold of a file: its byte order mark, and how each line ends. */
export class TextShape {
  private readonly bom: boolean;
  /** The commonest ending, which new lines get. */
  private readonly ending: string;
  /** The other endings, by their position in the editor. */
  private exceptions = new Map<number, string>();
  /** The content for the editor. */
  readonly text: string;

  constructor(content: string) {
    this.bom = content.startsWith(BOM);
    const body = this.bom ? content.slice(1) : content;
    const endings = new Map<number, string>();
    const counts: Record<string, number> = { "\n": 0 };
    this.text = body.replace(/\r\n?|\n/g, (ending, at: number) => {
      endings.set(at - (counts["\r\n"] ?? 0), ending);
      counts[ending] = (counts[ending] ?? 0) + 1;
      return "\n";
    });
    this.ending = Object.entries(counts).reduce((most, next) => (next[1] > most[1] ? next : most))[0];
    for (const [at, ending] of endings) if (ending !== this.ending) this.exceptions.set(at, ending);
  }

  get label(): string {
    return `${this.bom ? "UTF-8 with BOM" : "UTF-8"} · ${this.exceptions.size > 0 ? "Mixed endings" : NAMES[this.ending]}`;
  }

  follow(changes: ChangeDesc): void {
    const moved = new Map<number, string>();
    for (const [at, ending] of this.exceptions) {
      const now = changes.mapPos(at, 1, MapMode.TrackAfter);
      if (now !== null) moved.set(now, ending);
    }
    this.exceptions = moved;
  }

  contentOf(doc: Text): string {
    const body = doc.toString().replace(/\n/g, (_, at: number) => this.exceptions.get(at) ?? this.ending);
    return this.bom ? BOM + body : body;
  }
}
