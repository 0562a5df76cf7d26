import { afterEach, beforeEach, expect, test } from "bun:test";
import {
  choose,
  OUTAGE_ERRORS,
  openTerminal,
  signIn,
  terminalIsLive,
  terminalShows,
  useBrowser,
} from "../support/browser.ts";
import { startEngine, type TestEngine } from "../support/engine.ts";

const newPage = useBrowser();
let engine: TestEngine;

beforeEach(async () => {
  engine = await startEngine();
});
afterEach(() => engine.dispose());

const row = (page, group, name) =>
  page.getByRole("region", { name: group }).getByRole("listitem").filter({ hasText: name });

test("a session is started, renamed, stopped and removed from the page", async () => {
  const page = await newPage({ expectedErrors: /status of 400/ });
  const dialog = page.getByRole("dialog");
  await signIn(page, engine, "/sessions");

  await page.getByRole("button", { name: "New session" }).click();
  await dialog.getByLabel("Name").fill("first");
  await dialog.getByLabel("Command").fill("no-such-program");
  await page.keyboard.press("Enter");
  await dialog.getByRole("alert").getByText("no-such-program").waitFor();
  await dialog.getByLabel("Command").fill(`sh -c 'echo "two  words"; cat'`);
  await page.keyboard.press("Enter");
  await terminalIsLive(page);
  await page.keyboard.type("typed at once");
  await terminalShows(page, /two\s\swords.*typed.at.once/);
  const [{ id }] = await engine.api.get("/api/sessions");

  await choose(page, "first", "Rename");
  await page.keyboard.type("second\n");
  await page.getByRole("heading", { name: "second" }).waitFor();
  expect((await engine.api.summary(id)).name).toBe("second");

  await choose(page, "second", "Stop");
  await dialog.getByRole("button", { name: "Stop" }).click();
  await page.getByText("This session was stopped.").waitFor();
  expect((await engine.api.summary(id)).activity).toBe("stopped");

  await choose(page, "second", "Remove");
  await dialog.getByRole("button", { name: "Remove" }).click();
  await page.getByText("No sessions yet").waitFor();
  expect(await engine.api.get("/api/sessions")).toEqual([]);
});

test("the list follows changes made elsewhere, also across a restart", async () => {
  const page = await newPage({ expectedErrors: OUTAGE_ERRORS });
  await signIn(page, engine, "/sessions");
  await page.getByText("No sessions yet").waitFor();

  const id = await engine.api.run("read; exit 3", { name: "build" });
  await row(page, "Live", "build").waitFor();
  await engine.api.patch(`/api/sessions/${id}`, { name: "deploy" });
  await row(page, "Live", "deploy").waitFor();

  await engine.restart();
  await engine.api.submit(id, "");
  await row(page, "Ended", "deploy").getByText("Failed").waitFor();
  await engine.api.delete(`/api/sessions/${id}`);
  await page.getByText("No sessions yet").waitFor();
});

test("markup in a name, a command, a title and the output stays text", async () => {
  const markup = "<img src=x id=injected>";
  const id = await engine.api.run(`printf '\\e]0;${markup}\\a${markup}'; cat`, { name: markup });
  const page = await newPage();
  await signIn(page, engine, "/sessions");
  expect(await row(page, "Live", markup).getByRole("link").textContent()).toBe(markup);
  expect(await page.locator("#injected").count()).toBe(0);

  await openTerminal(page, id);
  await terminalShows(page, markup);
  await page.locator(".terminal-title", { hasText: markup }).waitFor();
  await choose(page, markup, "Remove");
  await page.getByRole("heading", { name: `Remove “${markup}”?` }).waitFor();
  expect(await page.title()).toBe(`${markup} · Vogt`);
  expect(await page.locator("#injected").count()).toBe(0);
});
