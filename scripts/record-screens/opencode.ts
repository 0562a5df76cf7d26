import {
  COMMANDS,
  call,
  DATABASE,
  labelsOf,
  NEW_RATES,
  NOTES,
  OLD_RATES,
  PLAN,
  ROLLOUT,
  SMALL_EDIT,
  TICKET,
} from "./material.ts";
import { approval, type Cli, KEY, question, READY } from "./take.ts";
import { turnScenarios } from "./turns.ts";

export const CONFIG = ".config/opencode/opencode.json";
export const ASKING = /Permission required/;
export const permission = (selected = 0) =>
  approval("Permission required", ["Allow once", "Allow always", "Reject"], selected);
export const always = (selected = 0) => approval("Always allow", ["Confirm", "Cancel"], selected);

export const opencode: Cli = {
  name: "opencode",
  started: /Ask anything/,
  interrupt: [KEY.esc, KEY.esc],
  scenarios: {
    ...turnScenarios({
      dialog:
        "┃  △ Permission required\n┃    # Shell command\n┃\n┃  $ rm -r build\n┃\n┃   Allow once   Allow always   Reject",
      asking: ASKING,
      retrying: /retry|attempt/i,
    }),

    async commands(take) {
      await take.launch(80, 24);
      await take.ask("Mark it done", { shell: COMMANDS.short });
      await take.sees(ASKING);
      await take.record("short", permission());
      await take.press(KEY.right);
      await take.resize(40, 24);
      await take.record("short-moved-resized", permission(1));
      await take.press(KEY.enter);
      await take.record("always", always());
      await take.press(KEY.right);
      await take.resize(120, 16);
      await take.record("always-moved-resized", always(1));
      await take.dismiss();
      await take.dismiss();
      await take.record("after-denial", READY);
      await take.resize(50, 16);
      await take.ask("Back it up", { text: "I will make two copies.", shell: COMMANDS.long });
      await take.record("long", permission());
      await take.dismiss();
      await take.resize(200, 24);
      await take.ask("Copy the sources", { shell: COMMANDS.multiLine });
      await take.press(KEY.right, KEY.right);
      await take.record("multi-line-moved", permission(2));
      await take.dismiss();
      await take.resize(60, 24);
      await take.ask("Log the migration", { shell: COMMANDS.veryLong });
      await take.record("very-long", permission());
      await take.resize(45, 12);
      await take.record("very-long-resized", { label: "approval", question: "Permission required" });
      await take.dismiss();
      await take.resize(80, 40);
      await take.ask("Write the menu", { shell: COMMANDS.menuLike });
      await take.record("menu-like", permission());
      await take.dismiss();
      await take.resize(120, 24);
      await take.ask("Do both", { shell: COMMANDS.other, alongside: [{ shell: COMMANDS.short }] });
      await take.record("parallel-first", permission());
      await take.press(KEY.enter);
      await take.resize(60, 16);
      await take.record("parallel-second", permission());
    },

    async files(take) {
      const [cart, rates] = [`${take.project}/cart.js`, `${take.project}/rates.js`];
      await take.launch(120, 24);
      await take.ask("Raise the tax", call("read", { filePath: cart }), { edit: { path: cart, ...SMALL_EDIT } });
      await take.sees(ASKING);
      await take.record("edit", permission());
      await take.press(KEY.right, KEY.right);
      await take.resize(40, 16);
      await take.record("edit-moved-resized", permission(2));
      await take.dismiss();
      await take.resize(80, 24);
      await take.ask("Fix the rates", call("read", { filePath: rates }), {
        edit: { path: rates, old: OLD_RATES, new: NEW_RATES },
      });
      await take.record("big-diff", permission());
      await take.press(KEY.ctrlF);
      await take.record("big-diff-fullscreen", permission());
      await take.dismiss();
      await take.resize(45, 40);
      await take.ask("Write the notes", call("write", { filePath: `${take.project}/NOTES.md`, content: NOTES }));
      await take.record("create", permission());
      await take.dismiss();
      await take.resize(60, 24);
      await take.ask("Read my diary", call("read", { filePath: take.write("private/diary.txt", "Nothing yet.") }));
      await take.record("read-outside", permission());
      await take.press(KEY.right, KEY.enter);
      await take.record("read-outside-always", always());
    },

    async tools(take) {
      take.configure(CONFIG, {
        mcp: { tracker: { type: "remote", url: `${take.site}/mcp` } },
        permission: { webfetch: "ask", "tracker_*": "ask" },
      });
      await take.launch(80, 16);
      await take.ask("Fetch the changelog", call("webfetch", { url: `${take.site}/changelog`, format: "text" }));
      await take.sees(ASKING);
      await take.record("web-fetch", permission());
      await take.dismiss();
      await take.resize(50, 24);
      await take.ask("File a ticket", call("tracker_create_ticket", TICKET));
      await take.record("mcp", permission());
      await take.press(KEY.right);
      await take.resize(200, 12);
      await take.record("mcp-moved-resized", permission(1));
    },

    async questions(take) {
      const asks = (...questions: object[]) => call("question", { questions });
      const choice = (asked: typeof DATABASE, selected = 0) =>
        question(asked.question, [...labelsOf(asked), "Type your own answer"], selected);
      await take.launch(80, 24);
      await take.ask("Pick a database", asks(DATABASE));
      await take.sees(/SQLite/);
      await take.record("single", choice(DATABASE));
      await take.press(KEY.down, KEY.down);
      await take.resize(50, 16);
      await take.record("single-moved-resized", choice(DATABASE, 2));
      await take.dismiss();
      await take.record("after-dismissal", READY);
      await take.resize(40, 24);
      await take.ask("Ask me both", asks(ROLLOUT, DATABASE));
      await take.press(KEY.down);
      await take.record("first-of-two-moved", choice(ROLLOUT, 1));
      await take.press(KEY.enter, KEY.enter);
      await take.resize(60, 24);
      await take.record("review", { label: "question", question: "Review" });
      await take.dismiss();
      await take.resize(120, 24);
      await take.ask("Pick several", asks({ ...DATABASE, multiple: true }));
      await take.press(KEY.enter, KEY.down);
      await take.record("multi-select", choice(DATABASE, 1));
      await take.dismiss();
      await take.resize(80, 24);
      await take.press("/models", KEY.enter);
      await take.record("model-picker", question("Select model", ["mock-model", "other"]));
    },

    async plan(take) {
      await take.launch(80, 24, { env: [["OPENCODE_EXPERIMENTAL_PLAN_MODE", "1"]] });
      await take.press(KEY.tab);
      await take.record("fresh", READY);
      await take.ask("Plan the rounding", { text: PLAN, ...call("plan_exit", {}) });
      await take.record(
        "approval",
        approval("Would you like to switch to the build agent and start implementing?", ["Yes", "No"]),
      );
    },
  },
};
