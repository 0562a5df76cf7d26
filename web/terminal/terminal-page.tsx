import { useParams } from "@solidjs/router";
import type { JSX } from "@solidjs/web";
import { SquareDashed } from "lucide";
import { createSignal, Show, useContext } from "solid-js";
import type { SessionSummary } from "../../src/sessions/model.ts";
import { EngineContext } from "../engine/engine.ts";
import { QuestionBar } from "../inbox/question-bar.tsx";
import { ActivityBadge, Directory, SessionChips, TaskChip } from "../sessions/session-labels.tsx";
import { SessionMenu } from "../sessions/session-menu.tsx";
import { SleepButton, SleepNote, WakeButton } from "../sessions/sleep.tsx";
import { WayBackContext } from "../shell/way-back.ts";
import { Page } from "../ui/page.tsx";
import { EmptyState } from "../ui/states.tsx";
import { ContextGauge, MemoryGauge } from "../usage/gauges.tsx";
import { SessionTerminal } from "./session-terminal.tsx";

export function TerminalPage(): JSX.Element {
  const { client, events, sessions } = useContext(EngineContext);
  const wayBack = useContext(WayBackContext);
  const params = useParams();
  const session = (): SessionSummary | undefined => sessions.list.find(({ id }) => id === params.id);
  const [programTitle, setProgramTitle] = createSignal<string>();
  return (
    <Page
      title={session()?.name ?? "Terminal"}
      back={wayBack()}
      detail={
        <Show when={session()}>
          {(found) => (
            <div class="terminal-detail">
              <ActivityBadge session={found()} />
              <TaskChip session={found()} />
              <SessionChips session={found()} />
              <Directory path={found().cwd} />
              <span class="terminal-title muted truncate">{programTitle()}</span>
              <MemoryGauge resources={found().resources} />
              <ContextGauge session={found()} />
            </div>
          )}
        </Show>
      }
      actions={
        <Show when={session()}>
          {(found) => (
            <>
              <SleepButton session={found()} />
              <SessionMenu session={found()} />
            </>
          )}
        </Show>
      }
    >
      <Show when={params.id} keyed>
        {(id) => (
          <SessionTerminal
            client={client}
            events={events}
            id={id}
            asleep={<Show when={session()}>{(found) => <SleepBar session={found()} />}</Show>}
            gone={<Gone />}
            overlay={<QuestionBar sessionId={id} />}
            stopped={session()?.activity === "stopped"}
            onTitle={setProgramTitle}
          />
        )}
      </Show>
    </Page>
  );
}

function SleepBar(props: { session: SessionSummary }): JSX.Element {
  return (
    <section class="sleep-bar" aria-label="Hibernation">
      <Show when={props.session.hibernation} fallback={<p>Going to sleep…</p>}>
        {(hibernation) => (
          <>
            <SleepNote hibernation={hibernation()} />
            <WakeButton session={props.session} />
          </>
        )}
      </Show>
    </section>
  );
}

function Gone(): JSX.Element {
  return (
    <EmptyState icon={SquareDashed} title="This session is gone" text="It was removed, or the link is wrong.">
      <a class="button" data-variant="secondary" href="#/sessions">
        All sessions
      </a>
    </EmptyState>
  );
}
