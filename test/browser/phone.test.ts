import { afterAll, beforeAll, expect, test } from "bun:test";
import { openTerminal, PHONE, signIn, terminalRows, terminalShows, useBrowser } from "../support/browser.ts";
import { startEngine, type TestEngine } from "../support/engine.ts";
import { eventually } from "../support/eventually.ts";

const newPage = useBrowser();
let engine: TestEngine;

beforeAll(async () => {
  engine = await startEngine();
});
afterAll(() => engine.dispose());

async function watch(id, device = undefined) {
  const page = await newPage({ device });
  await signIn(page, engine);
  await openTerminal(page, id);
  return page;
}

test("a phone that looks leaves the desktop's size alone, until it asks for its own", async () => {
  const id = await engine.api.shell({ cols: 80, rows: 24 });
  const size = async () => {
    const { cols, rows } = await engine.api.summary(id);
    return { cols, rows };
  };
  const desktop = await watch(id);
  await desktop.keyboard.type("echo one-$?\n");
  await terminalShows(desktop, "one-0");
  const desktopSize = await size();
  expect(desktopSize.cols).toBeGreaterThan(120);

  const phone = await watch(id, PHONE);
  await terminalShows(phone, "one-0");
  expect(await terminalRows(phone)).toHaveLength(desktopSize.rows);
  // Its window changes twice. The font follows once the page has taken in each new shape.
  const fontSize = () => phone.locator(".xterm-rows").evaluate((rows) => getComputedStyle(rows).fontSize);
  await phone.setViewportSize({ width: 1300, height: 1000 });
  const smallest = "10px";
  await eventually(async () => expect(await fontSize()).not.toBe(smallest));
  await phone.setViewportSize(PHONE.viewport);
  await eventually(async () => expect(await fontSize()).toBe(smallest));
  await engine.api.submit(id, "stty size");
  await terminalShows(phone, `${desktopSize.rows} ${desktopSize.cols}`);
  expect(await size()).toEqual(desktopSize);

  await phone.getByRole("button", { name: "Fit to this screen" }).tap();
  await desktop.getByRole("button", { name: "Fit to this screen" }).waitFor();
  expect((await size()).cols).toBeLessThan(50);

  await desktop.keyboard.type("x");
  await eventually(async () => expect(await size()).toEqual(desktopSize));
  await desktop.setViewportSize({ width: 1000, height: 900 });
  await eventually(async () => expect((await size()).cols).toBeWithin(80, 100));
});

test.each([
  ["normal", "", "\x1b["],
  ["application", "\x1b[?1h", "\x1bO"],
])("the key bar types Esc, Tab, Ctrl and arrows in %s cursor mode", async (_, setMode, arrow) => {
  const recorder = await engine.recorder({ args: ["--print", `${setMode}ready`] });
  const phone = await watch(recorder.id, PHONE);
  await terminalShows(phone, "ready");
  const keyBar = phone.getByRole("toolbar", { name: "Terminal keys" });
  for (const name of ["Esc", "Tab", "Up", "Down", "Right", "Left", "Ctrl", "Left", "Ctrl"]) {
    await keyBar.getByRole("button", { name }).tap();
  }
  // An on-screen keyboard inserts text without key events.
  await phone.keyboard.insertText("c");
  await phone.keyboard.insertText("c");
  const expected = `\x1b\t${arrow}A${arrow}B${arrow}C${arrow}D\x1b[1;5D\x03c`;
  await eventually(() => expect(recorder.read().toString()).toBe(expected));
});

/** Drags a finger down the terminal, which asks for earlier output. */
async function dragDown(phone) {
  const touchscreen = await phone.context().newCDPSession(phone);
  const touch = (type, ...touchPoints) => touchscreen.send("Input.dispatchTouchEvent", { type, touchPoints });
  await touch("touchStart", { x: 200, y: 150 });
  for (let y = 200; y <= 700; y += 50) await touch("touchMove", { x: 200, y });
  await touch("touchEnd");
}

test("a drag scrolls back, or turns the wheel of a full-screen program, and resizes nothing", async () => {
  const script = String.raw`seq -f 'line-%g.' 40; read; stty raw -echo; printf '\e[?1049h\e[?1000;1006hfull'; cat -v`;
  const id = await engine.api.run(script, { cols: 40, rows: 20 });
  const phone = await watch(id, PHONE);
  await terminalShows(phone, "line-40.");
  expect((await terminalRows(phone)).join()).not.toContain("line-1.");
  await dragDown(phone);
  await terminalShows(phone, "line-1.");

  await engine.api.submit(id, "");
  await terminalShows(phone, "full");
  await dragDown(phone);
  await terminalShows(phone, "^[[<64;");
  expect(await engine.api.summary(id)).toMatchObject({ cols: 40, rows: 20 });
});
