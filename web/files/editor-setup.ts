import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import {
  bracketMatching,
  HighlightStyle,
  indentUnit,
  LanguageDescription,
  syntaxHighlighting,
} from "@codemirror/language";
import { languages } from "@codemirror/language-data";
import { search, searchKeymap } from "@codemirror/search";
import { EditorState, type Extension } from "@codemirror/state";
import {
  EditorView,
  highlightActiveLine,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { baseName } from "./files-api.ts";

const COLOURS = HighlightStyle.define([
  { tag: [tags.keyword, tags.tagName], color: "var(--accent)" },
  { tag: [tags.string, tags.regexp, tags.inserted], color: "var(--success)" },
  { tag: [tags.number, tags.bool, tags.null, tags.atom, tags.attributeName], color: "var(--warning)" },
  { tag: [tags.typeName, tags.className, tags.link], color: "light-dark(#0b6e84, #5cc8de)" },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName)], color: "light-dark(#8a3ab5, #d6a1f5)" },
  { tag: [tags.comment, tags.meta], color: "var(--text-muted)" },
  { tag: [tags.deleted, tags.invalid], color: "var(--danger)" },
  { tag: [tags.heading, tags.strong], fontWeight: "700" },
  { tag: tags.emphasis, fontStyle: "italic" },
]);

/** The colours for a file's language, whose code is fetched now. Plain text will do when that fails. */
export async function highlighting(path: string): Promise<Extension> {
  const language = await LanguageDescription.matchFilename(languages, baseName(path))
    ?.load()
    .catch(() => undefined);
  return language ? [language, syntaxHighlighting(COLOURS)] : [];
}

export function editing(text: string, editable: boolean): Extension {
  return [
    lineNumbers(),
    highlightActiveLine(),
    highlightActiveLineGutter(),
    highlightSpecialChars(),
    bracketMatching(),
    history(),
    search({ top: true }),
    keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, indentWithTab]),
    indentUnit.of(/^(\t| {4}| {2})(?=\S)/m.exec(text)?.[1] ?? "  "),
    EditorView.lineWrapping,
    EditorView.contentAttributes.of({ "aria-label": "Contents" }),
    EditorState.readOnly.of(!editable),
  ];
}
