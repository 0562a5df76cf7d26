import "./terminal.css";
import type { JSX } from "@solidjs/web";
import { Lock, Maximize2, X } from "lucide";
import { createEffect, createMemo, createSignal, Match, onSettled, Show, Switch } from "solid-js";
import type { EngineClient } from "../engine/client.ts";
import type { EngineEvent, EventStream } from "../engine/events.ts";
import { createTerminalImages } from "../files/terminal-images.tsx";
import { Button, IconButton } from "../ui/button.tsx";
import { hasKeyboard } from "../ui/send-key.ts";
import { EmptyState, LoadingState, Notice } from "../ui/states.tsx";
import { KeyBar } from "./key-bar.tsx";
import { Pane, type PaneStatus } from "./pane.ts";
import { loadTerminalFont } from "./view.ts";

type SessionTerminalProps = {
  client: EngineClient;
  id: string;
  /** Tells when the session is woken. A view-only link has none. */
  events?: EventStream;
  watchOnly?: boolean;
  stopped?: boolean;
  /** Out of sight. It keeps its socket, if the document has room for that, and draws nothing. */
  hidden?: boolean;
  /** It takes the keyboard when this turns true. Left out, it takes it on opening. */
  focused?: boolean;
  /** Where relative paths in the output start. */
  cwd?: string;
  /** Takes the terminal's place when there is no such session. */
  gone: JSX.Element;
  /** Shown under the kept screen of a hibernated session. */
  asleep?: JSX.Element;
  /** Laid over the terminal. */
  overlay?: JSX.Element;
  onTitle?: (title?: string) => void;
};

export function SessionTerminal(props: SessionTerminalProps): JSX.Element {
  const [status, setStatus] = createSignal<PaneStatus>({ link: "connecting", ctrlArmed: false });
  const running = (): boolean => status().exitCode === undefined;
  let element!: HTMLDivElement;
  let pane: Pane | undefined;
  const [opened, setOpened] = createSignal(false);
  const hidden = createMemo(() => !!props.hidden);
  const wantsKeys = createMemo(() => opened() && !hidden() && props.focused !== false);
  const images = createTerminalImages(
    () => props.client,
    (text) => pane?.paste(text),
  );

  createEffect(
    () => status().title,
    (title) => void props.onTitle?.(title),
  );

  createEffect(
    () => ({ isOpen: opened(), isHidden: hidden() }),
    ({ isHidden }) => pane?.setHidden(isHidden),
  );
  // On a phone, focus would raise the keyboard over what the person came to read.
  createEffect(wantsKeys, (wants) => void (wants && hasKeyboard() && pane?.focus()));

  /** A sleeping session's socket is closed, so only events tell what becomes of it. */
  function onEvent(event: EngineEvent): void {
    const isOwn = (type: string): boolean => event.type === type && "id" in event && event.id === props.id;
    const mayBeOver = status().link === "asleep" && (event.type === "resync" || isOwn("session-removed"));
    if (isOwn("session-woken") || mayBeOver) pane?.attachAfresh();
  }

  onSettled(() => props.events?.subscribe(onEvent));
  onSettled(() => {
    const lifetime = new AbortController();
    void loadTerminalFont().then(() => {
      if (lifetime.signal.aborted) return;
      const target = { client: props.client, sessionId: props.id, watchOnly: !!props.watchOnly };
      pane = new Pane(element, target, setStatus, lifetime.signal);
      if (!props.watchOnly) images.listen(element, lifetime.signal);
      setOpened(true);
    });
    return () => lifetime.abort();
  });

  return (
    <>
      <Show when={status().link === "gone"}>{props.gone}</Show>
      <Show when={status().link === "forbidden"}>
        <EmptyState
          icon={Lock}
          title="You cannot open terminals"
          text="Your access is read-only. An admin can change that, or someone can send you a view-only link."
        />
      </Show>
      <div class="terminal-frame" data-theme="dark" data-link={status().link}>
        <div class="terminal-stage">
          <div class="terminal-pane" ref={element} />
          <Show when={status().link === "connecting"}>
            <LoadingState />
          </Show>
          {props.overlay}
          <div class="terminal-notices">
            <images.Progress />
            <Show when={status().link === "reconnecting"}>
              <Notice tone="warning">Connection lost. Reconnecting…</Notice>
            </Show>
            <Show when={status().stalled}>
              <Notice tone="warning">The engine is not answering. What you type may not arrive.</Notice>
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
          <Show when={!props.watchOnly && running() && status().link === "live" && status().otherSize}>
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
        <Switch>
          <Match when={!running()}>
            <Notice tone="neutral" bar>
              {describeEnd(status().exitCode, !!props.stopped)}
            </Notice>
          </Match>
          <Match when={status().link === "asleep" && props.watchOnly}>
            <Notice tone="accent" bar action={<Button onClick={() => pane?.attachAfresh()}>Check again</Button>}>
              This session is hibernated.
            </Notice>
          </Match>
          <Match when={status().link === "asleep"}>{props.asleep}</Match>
          <Match when={!props.watchOnly}>
            <KeyBar
              ctrlArmed={status().ctrlArmed}
              onKey={(key) => pane?.press(key)}
              onCtrl={() => pane?.toggleCtrl()}
              onImage={images.pick}
            />
          </Match>
        </Switch>
      </div>
    </>
  );
}

function describeEnd(exitCode: number | undefined, stopped: boolean): string {
  if (stopped) return "This session was stopped.";
  return exitCode === -1 ? "The program ended; its exit code is unknown." : `The program exited with code ${exitCode}.`;
}
