/**
 * Joins a view to a session, and holds the size rule.
 *
 * A session has one size, and every viewer draws at it. A pane asks for its own size only when the person uses it:
 * by typing, clicking or choosing "Fit to this screen". From then on it holds the size, and follows its own layout,
 * until the engine announces a size it did not ask for. Looking never resizes, nor does a touch or the key bar.
 * A pane that only watches sends neither keys nor a size. A hidden one draws nothing until it is shown.
 */
import type { EngineClient } from "../engine/client.ts";
import { hasKeyboard } from "../ui/send-key.ts";
import { isShortcut } from "../ui/shortcuts.ts";
import { Attachment, type LinkState } from "./attachment.ts";
import { Backlog } from "./backlog.ts";
import { chordOf } from "./chords.ts";
import { addHiddenSocket, hasRoomForHiddenSocket, removeHiddenSocket } from "./hidden-sockets.ts";
import {
  afterKey,
  afterTap,
  type BarKey,
  encodeKey,
  type Modifier,
  type Sticky,
  withModifiers,
  withoutEscapes,
} from "./keys.ts";
import { isPassive, onPersonData } from "./queries.ts";
import { recallOwnSize, rememberOwnSize, type Size, sameSize } from "./size.ts";
import { Typing } from "./typing.ts";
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
  /** The session is so much wider than the pane that even a small font does not show it all. */
  tooWide?: boolean;
  /** Why some input did not reach the program. */
  inputProblem?: string;
  stalled?: boolean;
  sticky: Sticky;
  /** How often the person has asked to find something. */
  findRequests: number;
};

type PaneTarget = { client: EngineClient; sessionId: string; watchOnly: boolean };

export const OPENING: PaneStatus = { link: "connecting", sticky: {}, findRequests: 0 };

export class Pane {
  readonly view: View;
  private readonly attachment: Attachment;
  private readonly backlog = new Backlog();
  private readonly typing = new Typing({
    // A paste cannot wait: whether to bracket it is not known yet.
    isOpening: () => this.status.link === "connecting" && !this.pasting,
    send: (text) => this.send(text),
    lost: () => this.update({ inputProblem: "What you typed while disconnected was not sent." }),
  });
  /** Unknown until the first `setHidden`, which connects. */
  private hidden: boolean | undefined;
  private readonly encoder = new TextEncoder();
  private status: PaneStatus = OPENING;
  /** For each write that xterm has yet to finish, whether it is live output. */
  private readonly unparsed: boolean[] = [];
  private pasting = false;
  private sessionSize: Size | undefined;
  /** Asked for, and not yet announced. */
  private requestedSize: Size | undefined;

  constructor(
    element: HTMLElement,
    readonly target: PaneTarget,
    private readonly onStatus: (status: PaneStatus) => void,
    lifetime: AbortSignal,
  ) {
    this.view = new View(element, lifetime, {
      holdsSize: () => this.holdsSize(),
      onCellsChanged: () => this.layOut(),
    });
    const { terminal } = this.view;
    this.attachment = new Attachment(
      target.client,
      target.sessionId,
      {
        reset: () => this.onReset(),
        resize: (size) => this.onSessionSize(size),
        output: (bytes, drawn, replayed) => this.onOutput(bytes, drawn, replayed),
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
      if (isPassive(data) || this.view.navigation.turningWheel) this.report(this.encoder.encode(data));
      else if (this.pasting) this.type(data, { takesSize: hasKeyboard() });
      else this.type(withModifiers(data, this.status.sticky), { takesSize: true });
    });
    // Only mouse reports in the oldest encoding come this way, a byte to a character.
    terminal.onBinary((data) => this.report(Uint8Array.from(data, (byte) => byte.charCodeAt(0))));
    this.watchClicks(element, lifetime);
    terminal.element?.addEventListener("paste", (event) => this.onPaste(event), { capture: true });
    // Android's keyboards would otherwise hold letters back until a word is complete.
    terminal.textarea?.setAttribute("autocomplete", "off");
    // A tap would otherwise raise a keyboard that can do nothing.
    if (target.watchOnly) terminal.textarea?.setAttribute("inputmode", "none");
    terminal.onTitleChange((title) => this.update({ title }));
    terminal.attachCustomKeyEventHandler((event) => !isShortcut(event) && !this.takeChord(event));
    this.watchLayout(element, lifetime);
    lifetime.addEventListener("abort", () => removeHiddenSocket(this));
  }

  /** False while the terminal takes in output from before, which must not act on the browser again. */
  get isParsingLive(): boolean {
    return this.unparsed[0] === true;
  }

  isReachable(): Promise<boolean> {
    return this.attachment.confirm();
  }

  showLatest(): void {
    this.view.gestures.halt();
    this.view.terminal.scrollToBottom();
    this.view.revealCursor();
  }

  setHidden(hidden: boolean): void {
    if (hidden === this.hidden) return;
    const isFirst = this.hidden === undefined;
    this.hidden = hidden;
    if (hidden && isFirst && !hasRoomForHiddenSocket()) return;
    this.attachment.open();
    this.attachment.reportPresence();
    if (hidden) {
      this.view.terminal.blur();
      addHiddenSocket(this);
      return;
    }
    removeHiddenSocket(this);
    this.view.activate(true);
    this.backlog.draw();
    this.attachment.catchUp();
    this.layOut();
  }

  park(): void {
    this.attachment.park();
    this.view.activate(false);
    if (this.status.link === "live") this.update({ link: "connecting" });
  }

  focus(): void {
    this.view.terminal.focus();
  }

  /** Gives the session this pane's size. */
  fit(): void {
    const { ownSize } = this.view;
    if (this.status.exitCode !== undefined || this.target.watchOnly || this.hidden) return;
    if (!sameSize(ownSize, this.requestedSize ?? this.sessionSize)) {
      if (!this.attachment.requestSize(ownSize)) return;
      this.requestedSize = ownSize;
    } else if (this.holdsSize()) {
      return;
    }
    rememberOwnSize(this.target.sessionId, ownSize);
    this.view.scale();
    this.update({});
  }

  attachAfresh(): void {
    if (this.status.link === "asleep") this.dismissInputProblem();
    this.attachment.attachAfresh();
  }

  press(key: BarKey): void {
    const applicationCursor = this.view.terminal.modes.applicationCursorKeysMode;
    this.type(encodeKey(key, this.status.sticky, applicationCursor), { takesSize: false });
    this.showLatest();
  }

  paste(text: string): void {
    this.typing.settle();
    this.pasting = true;
    this.view.terminal.paste(withoutEscapes(text));
    this.pasting = false;
  }

  tapModifier(modifier: Modifier): void {
    this.update({ sticky: afterTap(this.status.sticky, modifier) });
    this.focus();
  }

  dismissInputProblem(): void {
    this.update({ inputProblem: undefined });
  }

  private watchClicks(element: HTMLElement, signal: AbortSignal): void {
    let byTouch = false;
    const press = ({ pointerType }: PointerEvent): void => {
      byTouch = pointerType === "touch";
    };
    const click = ({ ctrlKey, metaKey }: MouseEvent): void => {
      // A drag that selects text ends in a click too, and a resize would drop the selection.
      if (this.view.terminal.hasSelection()) return;
      this.focus();
      if (!byTouch && !ctrlKey && !metaKey) this.fit();
    };
    element.addEventListener("pointerdown", press, { signal });
    element.addEventListener("click", click, { signal });
  }

  /** Left alone, the browser would also lay all the text out in xterm's hidden field. */
  private onPaste(event: ClipboardEvent): void {
    event.preventDefault();
    event.stopPropagation();
    const text = event.clipboardData?.getData("text/plain");
    if (text) this.paste(text);
  }

  private takeChord(event: KeyboardEvent): boolean {
    const chord = chordOf(event);
    // Pasting is left to the browser, which then needs no permission.
    if (!chord || chord === "paste" || event.type !== "keydown") return !!chord;
    event.preventDefault();
    const { view } = this;
    // Unlike the clipboard API, execCommand also works on plain HTTP.
    if (chord === "copy") document.execCommand("copy");
    else if (chord === "find") this.update({ findRequests: this.status.findRequests + 1 });
    else if (chord === "leave") document.querySelector<HTMLElement>("main h1")?.focus();
    else view.zoomTo(chord === "normalSize" ? undefined : view.fontSize + (chord === "larger" ? 1 : -1));
    return true;
  }

  /** Sends what the terminal says of the mouse or of focus, which nobody would miss. */
  private report(bytes: Uint8Array<ArrayBuffer>): void {
    if (!this.target.watchOnly) this.attachment.type(bytes);
  }

  private type(text: string, { takesSize }: { takesSize: boolean }): void {
    if (this.status.exitCode !== undefined) return;
    if (this.target.watchOnly) {
      this.update({ inputProblem: "This link is view-only, so nothing you type is sent." });
      return;
    }
    if (this.status.link === "asleep") {
      this.update({ inputProblem: "The session is hibernated, so nothing you type is sent." });
      return;
    }
    if (this.encoder.encode(text).length > MAX_PASTE_MIB * 2 ** 20) {
      this.update({ inputProblem: `Nothing was pasted: the limit is ${MAX_PASTE_MIB} MiB.` });
      return;
    }
    this.view.gestures.halt();
    if (takesSize) this.fit();
    this.typing.type(text);
    if (Object.values(this.status.sticky).includes("once")) this.update({ sticky: afterKey(this.status.sticky) });
  }

  private send(text: string): boolean {
    const sent = this.attachment.type(this.encoder.encode(text));
    if (sent) void this.attachment.confirm();
    return sent;
  }

  private holdsSize(): boolean {
    if (this.status.exitCode !== undefined || this.status.link === "asleep") return false;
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

  private onOutput(bytes: Uint8Array, drawn: () => void, replayed: boolean): void {
    if (this.hidden) {
      this.draw(() => this.write(bytes, false), bytes.length);
      drawn();
    } else {
      this.write(bytes, !replayed, drawn);
    }
  }

  private write(bytes: Uint8Array, live: boolean, drawn?: () => void): void {
    this.unparsed.push(live);
    this.view.write(bytes, () => {
      this.unparsed.shift();
      drawn?.();
    });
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
    this.update({ link });
    if (link !== "connecting") this.typing.settle();
    if (link !== "live") return;
    if (this.holdsSize()) this.fit();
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
    const otherSize = fits ? undefined : this.sessionSize;
    this.status = { ...this.status, ...change, otherSize, tooWide: !!otherSize && this.view.isTooNarrowFor(otherSize) };
    this.onStatus(this.status);
  }
}
