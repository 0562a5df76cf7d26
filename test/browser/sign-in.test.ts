import { afterAll, beforeAll, expect, test } from "bun:test";
import { OUTAGE_ERRORS, signIn, useBrowser } from "../support/browser.ts";
import { startEngine, type TestEngine } from "../support/engine.ts";

const newPage = useBrowser();
const REFUSED = /status of 401/;
let engine: TestEngine;

beforeAll(async () => {
  engine = await startEngine({ env: { ENGINE_TOKEN: "a+token/with=odd&characters" } });
});
afterAll(() => engine.dispose());

const credentials = () => ({ url: engine.url, token: engine.env.ENGINE_TOKEN });
const heading = (page, name) => page.getByRole("heading", { name, exact: true }).waitFor();
const storedText = (page) => page.evaluate(() => JSON.stringify(localStorage));

test("a link signs in, leaves no token in the address, and lasts until sign-out in any tab", async () => {
  const page = await newPage();
  await signIn(page, credentials());
  expect(page.url()).toBe(`${engine.url}/#/`);

  const otherTab = await page.context().newPage();
  await otherTab.goto(engine.url);
  await heading(otherTab, "Sessions");

  await page.bringToFront();
  await page.getByTitle("Theme and account").click();
  await page.getByRole("menuitem", { name: "Sign out" }).click();
  await heading(page, "Welcome to Vogt");
  await heading(otherTab, "Welcome to Vogt");
  expect(await storedText(page)).not.toContain(credentials().token);
});

test("a wrong link and a wrong token are refused, and the right one opens the page that was asked for", async () => {
  const page = await newPage({ expectedErrors: REFUSED });
  await page.goto(`${engine.url}/#token=wrong-in-the-link`);
  await page.getByText("The sign-in link failed").waitFor();

  await page.goto(`${engine.url}/#/t/no-such-session`);
  await page.getByLabel("Token").fill("wrong-in-the-form");
  await page.keyboard.press("Enter");
  await page.getByRole("alert").getByText("does not accept that token").waitFor();
  expect(await storedText(page)).not.toContain("wrong");

  await page.getByLabel("Token").fill(` ${credentials().token} `);
  await page.keyboard.press("Enter");
  await heading(page, "This session is gone");
});

test("an engine that is away keeps you signed in, and one with a new token signs you out", async () => {
  await using changing = await startEngine();
  const page = await newPage({ expectedErrors: new RegExp(`${OUTAGE_ERRORS.source}|${REFUSED.source}`) });
  await signIn(page, changing);

  await changing.crash();
  await page.getByText("The engine cannot be reached. Reconnecting").waitFor();
  expect(await storedText(page)).toContain(changing.token);

  changing.env.ENGINE_TOKEN = "another-token-altogether";
  await changing.start();
  await page.getByText("the engine no longer accepts your token").waitFor();
});
