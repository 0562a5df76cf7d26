/**
 * Joins a view to a session, and holds the size rule.
 *
 * A session has one size, and every viewer draws at it. A pane asks for its own size only when the person uses it:
 * by typing, clicking or choosing "Fit to this screen". From then on it holds the size, and follows its own layout,
 * until the engine announces a size it did not ask for. Looking never resizes.
 * A pane that only watches sends neither keys nor a size. A hidden one draws nothing until it is shown.
 */
import type { EngineClient } from "../engine/client.ts";
import { isShortcut } from "../workspace/shortcuts.ts";
import { Attachment, type LinkState } from "./attachment.ts";
import { Backlog } from "./backlog.ts";
import { addHiddenSocket, hasRoomForHiddenSocket, removeHiddenSocket } from "./hidden-sockets.ts";
import { type BarKey, encodeKey, withCtrl } from "./keys.ts";
import { isPassive, onPersonData } from "./queries.ts";
import { recallOwnSize, rememberOwnSize, type Size, sameSize } from "./size.ts";
import { View } from "./view.ts";

/** Long enough to skip the sizes that a dragged window or a sliding keyboard passes through. */
const LAYOUT_SETTLE_MS = 80;
/** Half of what the engine holds for a slow program, so that a paste is never refused part-way. */
const MAX_PASTE_MIB = 4;

export type PaneStatus = {
  link: LinkState;
  exitCode?: number;
  /** The window title that the program set. */
  title?: string;
  /** The session's size, while it is not this pane's. */
  otherSize?: Size;
  /** Why some input did not reach the program. */
  inputProblem?: string;
  stalled?: boolean;
  ctrlArmed: boolean;
};

export type PaneTarget = { client: EngineClient; sessionId: string; watchOnly: boolean };

export class Pane {
  private readonly view: View;
  private readonly attachment: Attachment;
  private readonly backlog = new Backlog();
  /** Unknown until the first `setHidden`, which connects. */
  private hidden: boolean | undefined;
  private readonly encoder = new TextEncoder();
  private status: PaneStatus = { link: "connecting", ctrlArmed: false };
  private sessionSize: Size | undefined;
  /** Asked for, and not yet announced. */
  private requestedSize: Size | undefined;

  constructor(
    element: HTMLElement,
    private readonly target: PaneTarget,
    private readonly onStatus: (status: PaneStatus) => void,
    lifetime: AbortSignal,
  ) {
    this.view = new View(element, lifetime);
    const { terminal } = this.view;
    this.attachment = new Attachment(
      target.client,
      target.sessionId,
      {
        reset: () => this.onReset(),
        resize: (size) => this.onSessionSize(size),
        output: (bytes, drawn) => this.onOutput(bytes, drawn),
        stalled: (stalled) => this.update({ stalled }),
        isHidden: () => !!this.hidden,
        state: (link) => this.onLink(link),
        exit: (exitCode) => this.onExit(exitCode),
        refused: (reason) => this.update({ inputProblem: `Your input was refused: ${reason}` }),
        inputInDoubt: () => this.update({ inputProblem: "The last keys you typed may not have arrived." }),
      },
      lifetime,
    );

    onPersonData(terminal, (data) => {
      if (isPassive(data)) this.report(this.encoder.encode(data));
      else this.type(this.status.ctrlArmed ? withCtrl(data) : data);
    });
    // Only mouse reports in the oldest encoding come this way, a byte to a character.
    terminal.onBinary((data) => this.report(Uint8Array.from(data, (byte) => byte.charCodeAt(0))));
    // A drag that selects text ends in a click too, and a resize would drop the selection.
    element.addEventListener("click", () => terminal.hasSelection() || this.use(), { signal: lifetime });
    // xterm takes the text from the event. Left alone, the browser would also lay it all out in the hidden field.
    element.addEventListener("paste", (event) => event.preventDefault(), { capture: true, signal: lifetime });
    // A tap would otherwise raise a keyboard that can do nothing.
    if (target.watchOnly) terminal.textarea?.setAttribute("inputmode", "none");
    terminal.onTitleChange((title) => this.update({ title }));
    terminal.attachCustomKeyEventHandler(handleShortcut);
    this.watchLayout(element, lifetime);
    lifetime.addEventListener("abort", () => removeHiddenSocket(this));
  }

  setHidden(hidden: boolean): void {
    if (hidden === this.hidden) return;
    const isFirst = this.hidden === undefined;
    this.hidden = hidden;
    if (hidden && isFirst && !hasRoomForHiddenSocket()) return;
    this.attachment.open();
    this.attachment.reportPresence();
    if (hidden) {
      addHiddenSocket(this);
      return;
    }
    removeHiddenSocket(this);
    this.backlog.draw();
    this.attachment.catchUp();
    this.layOut();
  }

  park(): void {
    this.attachment.park();
    if (this.status.link === "live") this.update({ link: "connecting" });
  }

  focus(): void {
    this.view.terminal.focus();
  }

  /** Gives the session this pane's size. */
  fit(): void {
    const { ownSize } = this.view;
    if (this.status.exitCode !== undefined || sameSize(ownSize, this.requestedSize ?? this.sessionSize)) return;
    if (this.target.watchOnly || this.hidden || !this.attachment.requestSize(ownSize)) return;
    this.requestedSize = ownSize;
    rememberOwnSize(this.target.sessionId, ownSize);
    this.update({});
  }

  attachAfresh(): void {
    if (this.status.link === "asleep") this.dismissInputProblem();
    this.attachment.attachAfresh();
  }

  press(key: BarKey): void {
    const applicationCursor = this.view.terminal.modes.applicationCursorKeysMode;
    this.view.terminal.input(encodeKey(key, { ctrl: this.status.ctrlArmed, applicationCursor }));
  }

  paste(text: string): void {
    this.view.terminal.paste(text);
  }

  toggleCtrl(): void {
    this.update({ ctrlArmed: !this.status.ctrlArmed });
    this.focus();
  }

  dismissInputProblem(): void {
    this.update({ inputProblem: undefined });
  }

  private use(): void {
    this.focus();
    this.fit();
  }

  /** Sends what the terminal says of the mouse or of focus, which nobody would miss. */
  private report(bytes: Uint8Array<ArrayBuffer>): void {
    if (!this.target.watchOnly) this.attachment.type(bytes);
  }

  private type(text: string): void {
    if (this.status.exitCode !== undefined) return;
    if (this.target.watchOnly) {
      this.update({ inputProblem: "This link is view-only, so nothing you type is sent." });
      return;
    }
    if (this.status.link === "asleep") {
      this.update({ inputProblem: "The session is hibernated, so nothing you type is sent." });
      return;
    }
    const bytes = this.encoder.encode(text);
    if (bytes.length > MAX_PASTE_MIB * 2 ** 20) {
      this.update({ inputProblem: `Nothing was pasted: the limit is ${MAX_PASTE_MIB} MiB.` });
      return;
    }
    this.fit();
    const sent = this.attachment.type(bytes);
    if (!sent) this.update({ inputProblem: "What you typed while disconnected was not sent." });
    if (this.status.ctrlArmed) this.update({ ctrlArmed: false });
  }

  private holdsSize(): boolean {
    return sameSize(recallOwnSize(this.target.sessionId), this.requestedSize ?? this.sessionSize);
  }

  private draw(step: () => void, bytes = 0): void {
    if (!this.hidden) step();
    else if (!this.backlog.hold(step, bytes)) this.attachment.skip();
  }

  private onReset(): void {
    this.backlog.clear();
    this.draw(() => this.view.reset());
  }

  private onOutput(bytes: Uint8Array, drawn: () => void): void {
    if (this.hidden) {
      this.draw(() => this.view.write(bytes), bytes.length);
      drawn();
    } else {
      this.view.write(bytes, drawn);
    }
  }

  private onSessionSize(size: Size): void {
    this.sessionSize = size;
    if (sameSize(size, this.requestedSize)) this.requestedSize = undefined;
    // Output already queued was painted for the size before.
    this.draw(() => this.view.afterWrites(() => this.view.resize(size)));
    this.update({});
  }

  private onExit(exitCode: number): void {
    this.draw(() => this.view.hideCursor());
    this.view.afterWrites(() => this.update({ exitCode }));
  }

  private onLink(link: LinkState): void {
    const opening = this.status.link === "connecting";
    this.requestedSize = undefined;
    if (link === "asleep" || this.status.exitCode !== undefined) this.draw(() => this.view.hideCursor());
    if (link !== "live") {
      this.update({ link });
      return;
    }
    if (this.holdsSize()) this.fit();
    this.update({ link });
    if (opening) this.view.afterWrites(() => this.view.revealCursor());
  }

  private layOut(): void {
    if (this.hidden) return;
    this.view.measure();
    if (this.holdsSize()) this.fit();
    this.view.scale();
    this.view.revealCursor();
    this.update({});
  }

  private watchLayout(element: HTMLElement, lifetime: AbortSignal): void {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const observer = new ResizeObserver(() => {
      clearTimeout(timer);
      timer = setTimeout(() => this.layOut(), LAYOUT_SETTLE_MS);
    });
    observer.observe(element, { box: "border-box" });
    lifetime.addEventListener("abort", () => {
      observer.disconnect();
      clearTimeout(timer);
    });
  }

  private update(change: Partial<PaneStatus>): void {
    const fits = sameSize(this.view.ownSize, this.requestedSize ?? this.sessionSize);
    this.status = { ...this.status, ...change, otherSize: fits ? undefined : this.sessionSize };
    this.onStatus(this.status);
  }
}

/** Returns false for the chords that belong to the page and not to the program. */
function handleShortcut(event: KeyboardEvent): boolean {
  if (isShortcut(event)) return false;
  if (event.type !== "keydown" || !event.ctrlKey) return true;
  // Unlike the clipboard API, execCommand also works on plain HTTP.
  if (event.shiftKey && event.code === "KeyC") document.execCommand("copy");
  else if (event.key === "F6") document.querySelector<HTMLElement>("main h1")?.focus();
  else return true;
  event.preventDefault();
  return false;
}
