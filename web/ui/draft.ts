import { type Accessor, createSignal } from "solid-js";

export type Draft = { text: Accessor<string>; set(text: string): void };

/** With a name, the text outlasts its field, and a reload of the tab. */
export function createDraft(name: Accessor<string | undefined>): Draft {
  const key = (): string | undefined => name() && `vogt.draft:${name()}`;
  const [text, setText] = createSignal(() => sessionStorage.getItem(key() ?? "") ?? "");
  return {
    text,
    set(typed) {
      setText(typed);
      const stored = key();
      if (stored && typed) sessionStorage.setItem(stored, typed);
      else if (stored) sessionStorage.removeItem(stored);
    },
  };
}
