import "./oversight.css";
import type { JSX } from "@solidjs/web";
import { ArrowDownWideNarrow, LayoutGrid, Lock, SearchX } from "lucide";
import { createMemo, createSignal, For, Match, Show, Switch, useContext } from "solid-js";
import type { InboxItem } from "../../src/inbox/model.ts";
import type { Attention } from "../../src/mcp/shapes.ts";
import { EngineContext } from "../engine/engine.ts";
import { needsWaking } from "../sessions/sleep.tsx";
import { NewSessionButton, NoSessions } from "../sessions/starting.tsx";
import { Button } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { EmptyState, LoadingState, Notice } from "../ui/states.tsx";
import { memorySize } from "../usage/figures.ts";
import { URGENCY, verdictOn } from "./attention.ts";
import { createSweep } from "./sweep.ts";
import { type Sighting, Tile } from "./tile.tsx";

type View = { label: string; shows: (sighting: Sighting) => boolean };

const among =
  (...attentions: Attention[]): View["shows"] =>
  ({ attention }) =>
    attentions.includes(attention);

const memoryOf = ({ session }: Sighting): number => (session.alive && session.resources?.rss_bytes) || 0;

const ALL: View = { label: "All", shows: () => true };
const VIEWS: View[] = [
  ALL,
  { label: "Needs you", shows: ({ questionId, session }) => questionId !== undefined || needsWaking(session) },
  { label: "Ready", shows: ({ attention, questionId }) => attention === "waiting" && questionId === undefined },
  { label: "Working", shows: among("running") },
  { label: "Quiet", shows: among("stalled", "idle", "hibernated") },
  { label: "Ended", shows: among("exited") },
];

export function OversightPage(): JSX.Element {
  const { auth, can } = useContext(EngineContext);
  return (
    <Page title="Oversight" actions={<NewSessionButton />}>
      <Switch fallback={<LoadingState />}>
        <Match when={can("sessions")}>
          <Board />
        </Match>
        <Match when={auth()}>
          <EmptyState icon={Lock} title="You cannot see screens" text="Your access is read-only." />
        </Match>
      </Switch>
    </Page>
  );
}

function Board(): JSX.Element {
  const { sessions, inbox, connection } = useContext(EngineContext);
  const sweep = createSweep();
  const [view, setView] = createSignal(ALL);
  const [byMemory, setByMemory] = createSignal(false);
  const [search, setSearch] = createSignal("");

  const sightings = createMemo(() => {
    const now = Date.now();
    const all = sessions.list.map((session): Sighting => {
      const swept = sweep.entries()?.get(session.id);
      // No event tells of output, so only the sweep knows when the last of it came.
      const last_output_at = swept?.summary.last_output_at;
      const verdict = verdictOn({ ...session, last_output_at }, swept?.ready ?? false, now);
      const asked = inbox.items.find(({ session_id }) => session_id === session.id);
      return {
        session,
        tail: swept?.screen_tail.join("\n"),
        questionId: asked?.id,
        attention: asked?.kind === "gate" || asked?.kind === "grant" ? "approval" : verdict.attention,
        reason: asked?.question ?? verdict.reason,
      };
    });
    // Among equals, one that asks something comes first, and then an agent.
    const tieBreak = ({ questionId, session }: Sighting): number => (questionId ? 0 : session.agent ? 1 : 2);
    return all.sort((a, b) => URGENCY[a.attention] - URGENCY[b.attention] || tieBreak(a) - tieBreak(b));
  });
  const found = createMemo(() => {
    const wanted = search().trim().toLowerCase();
    return sightings().filter(({ session: { name, cwd, agent, role, work_item } }) =>
      [name, cwd, agent, role, work_item].some((text) => text?.toLowerCase().includes(wanted)),
    );
  });
  const shown = createMemo(() => {
    const inView = found().filter(view().shows);
    return byMemory() ? inView.sort((a, b) => memoryOf(b) - memoryOf(a)) : inView;
  });
  const totalMemory = (): number => sightings().reduce((sum, sighting) => sum + memoryOf(sighting), 0);

  return (
    <>
      <Show when={connection() === "online" && (sweep.error() ?? sessions.error())}>
        {(error) => (
          <Notice tone="danger" bar>
            The board may be out of date. {error()}
          </Notice>
        )}
      </Show>
      <For each={inbox.items.filter(({ session_id }) => !session_id)}>{(item) => <GateWithoutTile item={item} />}</For>
      <Switch fallback={<LoadingState />}>
        <Match when={sessions.loaded() && sessions.list.length === 0}>
          <NoSessions icon={LayoutGrid} text="This board shows every session's screen, the most urgent first." />
        </Match>
        <Match when={sessions.loaded() && (sweep.entries() ?? sweep.error())}>
          <div class="board-bar">
            <div class="board-views">
              <For each={VIEWS}>
                {(each) => (
                  <button type="button" aria-pressed={each === view() ? "true" : "false"} onClick={() => setView(each)}>
                    {each.label} <span class="muted">{found().filter(each.shows).length}</span>
                  </button>
                )}
              </For>
            </div>
            <Show when={totalMemory() > 0 || byMemory()}>
              <Button
                class="board-memory"
                icon={ArrowDownWideNarrow}
                title="The memory of all sessions. Press to put the heaviest first."
                aria-label={`Sort by memory, ${memorySize(totalMemory())} in all`}
                aria-pressed={byMemory() ? "true" : "false"}
                onClick={() => setByMemory(!byMemory())}
              >
                Memory <span class="muted">{memorySize(totalMemory())}</span>
              </Button>
            </Show>
            <div class="field-control">
              <input
                type="search"
                aria-label="Filter"
                placeholder="Name, work item or directory"
                onInput={(event) => setSearch(event.currentTarget.value)}
              />
            </div>
          </div>
          <Show
            when={shown().length > 0}
            fallback={<EmptyState icon={SearchX} title="No session matches" text="Try another view or filter." />}
          >
            <ul class="board" aria-label="Sessions">
              <For each={shown()} keyed={({ session }) => session.id}>
                {(sighting) => <Tile {...sighting()} />}
              </For>
            </ul>
          </Show>
        </Match>
      </Switch>
    </>
  );
}

/** A run on a workflow provider has no session. */
function GateWithoutTile(props: { item: InboxItem }): JSX.Element {
  return (
    <Notice
      tone="warning"
      bar
      action={
        <a class="button" data-variant="primary" href={`#/inbox/${encodeURIComponent(props.item.id)}`}>
          Answer
        </a>
      }
    >
      {props.item.title} is at a gate: {props.item.question}
    </Notice>
  );
}
