import "./terminal.css";
import { useParams } from "@solidjs/router";
import type { JSX } from "@solidjs/web";
import { Maximize2, SquareDashed, X } from "lucide";
import { createEffect, createSignal, onSettled, Show, useContext } from "solid-js";
import type { SessionSummary } from "../../src/sessions/model.ts";
import { EngineContext } from "../engine/engine.ts";
import { ActivityBadge, Directory } from "../sessions/session-labels.tsx";
import { SessionMenu } from "../sessions/session-menu.tsx";
import { Button, IconButton } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { EmptyState, LoadingState, Notice } from "../ui/states.tsx";
import { KeyBar } from "./key-bar.tsx";
import { Pane, type PaneStatus } from "./pane.ts";
import { loadTerminalFont } from "./view.ts";

export function TerminalPage(): JSX.Element {
  const { sessions } = useContext(EngineContext);
  const params = useParams();
  const session = (): SessionSummary | undefined => sessions.list.find(({ id }) => id === params.id);
  const [programTitle, setProgramTitle] = createSignal<string>();
  return (
    <Page
      title={session()?.name ?? "Terminal"}
      back="#/"
      detail={
        <Show when={session()}>
          {(found) => (
            <div class="terminal-detail">
              <ActivityBadge session={found()} />
              <Directory path={found().cwd} />
              <span class="terminal-title muted truncate">{programTitle()}</span>
            </div>
          )}
        </Show>
      }
      actions={<Show when={session()}>{(found) => <SessionMenu session={found()} />}</Show>}
    >
      <Show when={params.id} keyed>
        {(id) => <SessionTerminal id={id} stopped={session()?.activity === "stopped"} onTitle={setProgramTitle} />}
      </Show>
    </Page>
  );
}

function SessionTerminal(props: { id: string; stopped: boolean; onTitle: (title?: string) => void }): JSX.Element {
  const { client } = useContext(EngineContext);
  const [status, setStatus] = createSignal<PaneStatus>({ link: "connecting", ctrlArmed: false });
  const running = (): boolean => status().exitCode === undefined;
  let element!: HTMLDivElement;
  let pane: Pane | undefined;

  createEffect(
    () => status().title,
    (title) => void props.onTitle(title),
  );

  onSettled(() => {
    const lifetime = new AbortController();
    void loadTerminalFont().then(() => {
      if (lifetime.signal.aborted) return;
      pane = new Pane(element, client, props.id, setStatus, lifetime.signal);
      // On a phone, focus would raise the keyboard over what the person came to read.
      if (matchMedia("(pointer: fine)").matches) pane.focus();
    });
    return () => lifetime.abort();
  });

  return (
    <>
      <Show when={status().link === "gone"}>
        <EmptyState icon={SquareDashed} title="This session is gone" text="It was removed, or the link is wrong.">
          <a class="button" data-variant="secondary" href="#/">
            All sessions
          </a>
        </EmptyState>
      </Show>
      <div class="terminal-frame" data-theme="dark" data-link={status().link}>
        <div class="terminal-stage">
          <div class="terminal-pane" ref={element} />
          <Show when={status().link === "connecting"}>
            <LoadingState />
          </Show>
          <div class="terminal-notices">
            <Show when={status().link === "reconnecting"}>
              <Notice tone="warning">Connection lost. Reconnecting…</Notice>
            </Show>
            <Show when={status().inputProblem}>
              {(problem) => (
                <Notice
                  tone="danger"
                  action={
                    <IconButton
                      icon={X}
                      label="Dismiss"
                      onMouseDown={(event) => event.preventDefault()}
                      onClick={() => pane?.dismissInputProblem()}
                    />
                  }
                >
                  {problem()}
                </Notice>
              )}
            </Show>
          </div>
          <Show when={running() && status().link === "live" && status().otherSize}>
            {(size) => (
              <Button
                class="terminal-fit"
                icon={Maximize2}
                onMouseDown={(event) => event.preventDefault()}
                onClick={() => pane?.fit()}
              >
                Fit to this screen
                <span class="muted">
                  now {size().cols}×{size().rows}
                </span>
              </Button>
            )}
          </Show>
        </div>
        <Show
          when={running()}
          fallback={
            <Notice tone="neutral" bar>
              {describeEnd(status().exitCode, props.stopped)}
            </Notice>
          }
        >
          <KeyBar ctrlArmed={status().ctrlArmed} onKey={(key) => pane?.press(key)} onCtrl={() => pane?.toggleCtrl()} />
        </Show>
      </div>
    </>
  );
}

function describeEnd(exitCode: number | undefined, stopped: boolean): string {
  if (stopped) return "This session was stopped.";
  return exitCode === -1 ? "The program ended; its exit code is unknown." : `The program exited with code ${exitCode}.`;
}
