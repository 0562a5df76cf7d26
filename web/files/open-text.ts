import { EditorState, type Extension, type Text, type Transaction } from "@codemirror/state";
import type { FileRead } from "../../src/files/model.ts";
import type { EngineClient } from "../engine/client.ts";
import { editing } from "./editor-setup.ts";
import { isWithin, upload } from "./files-api.ts";
import { TextShape } from "./text-shape.ts";

/** A text file as it is being edited. It outlives its editor while it has unsaved changes. */
export class OpenText {
  readonly shape: TextShape;
  readonly decodable: boolean;
  state: EditorState;
  /** Of the bytes that the edits started from. */
  hash: string;
  private saved: Text;

  constructor(read: FileRead, colours: Extension, mayWrite: boolean) {
    this.shape = new TextShape(read.content ?? "");
    this.decodable = read.is_utf8 && !read.is_binary;
    const { text } = this.shape;
    this.state = EditorState.create({ doc: text, extensions: [editing(text, mayWrite && this.decodable), colours] });
    this.saved = this.state.doc;
    this.hash = read.hash;
  }

  get unsaved(): boolean {
    return !this.state.doc.eq(this.saved);
  }

  apply({ changes, state }: Transaction): void {
    if (!changes.empty) this.shape.follow(changes);
    this.state = state;
  }

  async save(client: EngineClient, path: string, if_match: string): Promise<void> {
    const { doc } = this.state;
    const written = await upload(
      client,
      { path, if_match, create_parents: true },
      new Blob([this.shape.contentOf(doc)]),
    );
    this.saved = doc;
    this.hash = written.hash;
  }
}

/** The files with unsaved changes, by path. */
export class UnsavedTexts extends Map<string, OpenText> {
  private static readonly ofClients = new WeakMap<EngineClient, UnsavedTexts>();

  static of(client: EngineClient): UnsavedTexts {
    const texts = UnsavedTexts.ofClients.get(client) ?? new UnsavedTexts();
    UnsavedTexts.ofClients.set(client, texts);
    return texts;
  }

  private readonly warn = (event: Event): void => event.preventDefault();

  note(path: string, text: OpenText | undefined): void {
    if (text?.unsaved) this.set(path, text);
    else this.delete(path);
    (this.size > 0 ? addEventListener : removeEventListener)("beforeunload", this.warn);
  }

  /** Follows a rename, or with no destination a deletion. */
  moved(from: string, to: string | undefined): void {
    for (const [path, text] of [...this].filter(([path]) => isWithin(from, path))) {
      this.note(path, undefined);
      if (to !== undefined) this.note(to + path.slice(from.length), text);
    }
  }
}
