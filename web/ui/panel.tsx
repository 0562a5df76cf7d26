import "./panel.css";
import type { JSX } from "@solidjs/web";
import { For, Show } from "solid-js";

/** A titled part of a page of settings. */
export function Panel(props: {
  title: string;
  text?: string;
  action?: JSX.Element;
  children: JSX.Element;
}): JSX.Element {
  return (
    <section class="panel" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        <Show when={props.text}>
          <p class="muted">{props.text}</p>
        </Show>
        <div class="panel-action">{props.action}</div>
      </header>
      {props.children}
    </section>
  );
}

/** Rows keep their identity when the list is read again, so an open menu or the focus stays. */
export function RecordList<Item extends { id: string }>(props: {
  items: Item[];
  empty: string;
  children: (item: () => Item) => JSX.Element;
}): JSX.Element {
  return (
    <Show when={props.items.length > 0} fallback={<p class="records records-empty muted">{props.empty}</p>}>
      <ul class="records">
        <For each={props.items} keyed={(item) => item.id}>
          {(item) => <li>{props.children(item)}</li>}
        </For>
      </ul>
    </Show>
  );
}

type RecordRowProps = {
  name: string;
  badges?: JSX.Element;
  /** Those that are not text are left out. */
  facts: (string | false | null | undefined)[];
  /** Greys out a record that no longer counts. */
  inactive?: boolean;
  action?: JSX.Element;
};

export function RecordRow(props: RecordRowProps): JSX.Element {
  return (
    <div class={["record", { muted: !!props.inactive }]}>
      <div class="record-name">
        <span class="truncate">{props.name}</span>
        {props.badges}
      </div>
      <p class="record-facts muted">
        <For each={props.facts.filter(Boolean)}>{(fact) => <span>{fact}</span>}</For>
      </p>
      <div class="record-action">{props.action}</div>
    </div>
  );
}
