import {
  COMMANDS,
  call,
  DATABASE,
  labelsOf,
  NEW_RATES,
  NOTES,
  OLD_RATES,
  PLAN,
  REPLIES,
  ROLLOUT,
  SMALL_EDIT,
  TICKET,
} from "./material.ts";
import { approval, type Cli, KEY, question, READY, type Take, trust } from "./take.ts";
import { turnScenarios } from "./turns.ts";

export const PROCEED = "Do you want to proceed?";
export const AUTO = "Yes, and switch to auto mode";
export const ACCEPT_EDITS =
  "Yes, and switch to accept edits (auto-approve file edits and common file commands) for this session (shift+tab)";

export const accessOptions = (take: Take) => [
  "Yes",
  `Yes, and always allow access to ${take.project} from this project`,
  AUTO,
  "No",
];
const stopAsking = (take: Take, commands: string) =>
  `Yes, and don't ask again for ${commands} commands in ${take.project}`;
export const trustProject = (take: Take) =>
  take.configure(".claude.json", { projects: { [take.project]: { hasTrustDialogAccepted: true } } });

export const claude: Cli = {
  name: "claude",
  started: /^❯/m,
  interrupt: [KEY.esc],
  scenarios: {
    ...turnScenarios({
      dialog: `${"─".repeat(40)}\n Bash command\n\n   rm -r build\n\n ${PROCEED}\n ❯ 1. Yes\n   2. No\n\n Esc to cancel · Tab to amend`,
      asking: /proceed\?/,
      retrying: /retry/i,
    }),

    async commands(take) {
      const access = accessOptions(take);
      const remember = (commands: string) => ["Yes", stopAsking(take, commands), AUTO, "No"];
      const steps = [1, 2, 3, 4, 5].map((n) => JSON.stringify(`echo "migration step ${n}"`));
      const migration = remember(new Intl.ListFormat("en").format(steps));
      await take.launch(80, 24);
      await take.ask("Mark it done", { shell: COMMANDS.short });
      await take.record("short", approval(PROCEED, access));
      await take.press(KEY.down);
      await take.resize(40, 24);
      await take.record("short-moved-resized", approval(PROCEED, access, 1));
      await take.dismiss();
      await take.record("after-denial", READY);
      await take.resize(50, 16);
      await take.ask("Back it up", { text: "I will make two copies.", shell: COMMANDS.long });
      await take.record("long", approval(PROCEED, remember(COMMANDS.long.replace("&&", "and"))));
      await take.dismiss();
      await take.resize(200, 40);
      await take.ask("Copy the sources", { shell: COMMANDS.multiLine });
      await take.press(KEY.down, KEY.down);
      await take.record(
        "multi-line-moved",
        approval(PROCEED, remember("mkdir -p out, cp cart.js out/cart.js, and cp rates.js out/rates.js"), 2),
      );
      await take.dismiss();
      await take.resize(60, 24);
      await take.ask("Log the migration", { shell: COMMANDS.veryLong });
      await take.record("very-long", approval(PROCEED, migration));
      await take.resize(45, 12);
      await take.record("very-long-resized", { label: "approval", options: migration.slice(1) });
      await take.dismiss();
      await take.resize(120, 40);
      await take.ask("Write the menu", { shell: COMMANDS.menuLike });
      await take.record("menu-like", approval(PROCEED, access));
      await take.dismiss();
      await take.resize(80, 24);
      await take.ask("Do both", { shell: COMMANDS.other, alongside: [{ shell: COMMANDS.short }] });
      await take.record("parallel-first", approval(PROCEED, access));
      await take.press(KEY.enter);
      await take.resize(60, 16);
      await take.record("parallel-second", approval(PROCEED, access));
    },

    async files(take) {
      const [cart, rates] = [`${take.project}/cart.js`, `${take.project}/rates.js`];
      const edits = ["Yes", ACCEPT_EDITS, "No"];
      await take.launch(120, 24);
      await take.ask("Raise the tax", call("Read", { file_path: cart }), { edit: { path: cart, ...SMALL_EDIT } });
      await take.record("edit", approval("Do you want to make this edit to cart.js?", edits));
      await take.press(KEY.down);
      await take.resize(40, 16);
      await take.record("edit-moved-resized", approval("Do you want to make this edit to cart.js?", edits, 1));
      await take.dismiss();
      await take.resize(80, 24);
      await take.ask("Fix the rates", call("Read", { file_path: rates }), {
        edit: { path: rates, old: OLD_RATES, new: NEW_RATES },
      });
      await take.record("big-diff", approval("Do you want to make this edit to rates.js?", edits));
      await take.dismiss();
      await take.resize(45, 40);
      await take.ask("Write the notes", call("Write", { file_path: `${take.project}/NOTES.md`, content: NOTES }));
      await take.record("create", approval("Do you want to create NOTES.md?", edits));
      await take.dismiss();
      await take.resize(60, 24);
      await take.ask("Read my diary", call("Read", { file_path: take.write("private/diary.txt", "Nothing yet.") }));
      await take.record(
        "read-outside",
        approval(PROCEED, ["Yes", `Yes, allow reading from ${take.home}/private during this session`, "No"]),
      );
    },

    async tools(take) {
      take.configure(".claude.json", { mcpServers: { tracker: { type: "http", url: `${take.site}/mcp` } } });
      await take.launch(80, 24);
      await take.ask(
        "Fetch the changelog",
        call("WebFetch", { url: `${take.site}/changelog`, prompt: "What is new?" }),
      );
      await take.record(
        "web-fetch",
        approval("Do you want to allow Claude to fetch this content?", [
          "Yes",
          "Yes, and don't ask again for 127.0.0.1",
          "No, and tell Claude what to do differently",
        ]),
      );
      await take.dismiss();
      await take.resize(50, 24);
      await take.ask("File a ticket", call("mcp__tracker__create_ticket", TICKET));
      await take.record(
        "mcp",
        approval(PROCEED, ["Yes", "Yes, and don't ask again for this tool in this project", "No"]),
      );
      await take.press(KEY.down, KEY.down);
      await take.resize(200, 12);
      await take.record(
        "mcp-moved-resized",
        approval(PROCEED, ["Yes", stopAsking(take, "tracker — Create Ticket"), "No"], 2),
      );
    },

    async plan(take) {
      trustProject(take);
      await take.typeInShell(80, 40, "claude --permission-mode plan");
      await take.sees(/auto mode/);
      const offer = ["Yes, set auto mode as my default permission mode", "No, keep manual mode"];
      await take.press(KEY.down);
      await take.record("auto-mode-offer-moved", question("Make auto mode your default permission mode?", offer, 1));
      await take.press(KEY.enter);
      await take.sees(/plan mode/);
      await take.record("fresh", READY);
      // The dialog shows a file whose name Claude Code makes up and tells to the model.
      const request = await take.ask("Explain the cart", { text: REPLIES.plain });
      take.write(/\.claude\/plans\/[\w-]+\.md/.exec(JSON.stringify(request))[0], PLAN);
      await take.ask("Plan the rounding", call("ExitPlanMode", {}));
      const next = ["Yes, and use auto mode", "Yes, manually approve edits", "Tell Claude what to change"];
      await take.record("approval", approval("Would you like to proceed?", next));
      await take.press(KEY.down);
      await take.resize(45, 24);
      await take.record("approval-moved-resized", approval("Would you like to proceed?", next, 1));
    },

    async questions(take) {
      const asks = (multiSelect: boolean, ...questions: object[]) =>
        call("AskUserQuestion", { questions: questions.map((one) => ({ ...one, multiSelect })) });
      const other = "Type something else";
      await take.launch(80, 24);
      await take.ask("Pick a database", asks(false, DATABASE));
      await take.record("single", question(DATABASE.question, [...labelsOf(DATABASE), other]));
      await take.dismiss();
      await take.resize(40, 24);
      await take.ask("Ask me both", asks(false, ROLLOUT, DATABASE));
      await take.press(KEY.down);
      await take.record("first-of-two-moved", question(ROLLOUT.question, [...labelsOf(ROLLOUT), other], 1));
      await take.press(KEY.enter, KEY.enter);
      await take.resize(60, 24);
      await take.record("review", { label: "question", options: ["Submit answers", "Cancel"], selected: 0 });
      await take.dismiss();
      await take.resize(120, 24);
      await take.ask("Pick several", asks(true, DATABASE));
      await take.press(" ", KEY.down);
      await take.record("multi-select", question(DATABASE.question, [...labelsOf(DATABASE), other, "Submit"], 1));
      await take.dismiss();
      await take.resize(80, 24);
      await take.send("/model");
      await take.record(
        "model-picker",
        question("Select model", ["Default (recommended)", "Opus", "Fable", "Sonnet", "Haiku"]),
      );
    },

    async trust(take) {
      const folder = ["No, exit", "Yes, I trust this folder"];
      await take.typeInShell(80, 24, "claude");
      await take.sees(/trust/i);
      await take.record("folder", trust("Trust this folder?", folder));
      await take.press(KEY.down);
      await take.resize(40, 16);
      await take.record("folder-moved-resized", trust("Trust this folder?", folder, 1));
      trustProject(take);
      take.write("library/index.js", "");
      await take.typeInShell(60, 24, "claude --add-dir ~/library");
      await take.sees(/trust/i);
      await take.record(
        "added-directory",
        trust("Is this a directory you created or one you trust?", ["No, start without it", "Yes, add it"]),
      );
      const imports = ["No, disable external imports", "Yes, allow external imports"];
      take.write("Working/shop/CLAUDE.md", `@${take.write("rules/style.md", "Be brief.")}\n`);
      await take.typeInShell(120, 24, "claude");
      await take.sees(/import/i);
      await take.record("external-imports", trust("Allow external CLAUDE.md file imports?", imports));
      await take.press(KEY.down);
      await take.resize(50, 16);
      await take.record("external-imports-moved-resized", { label: "trust", options: imports, selected: 1 });
    },

    async gates(take) {
      trustProject(take);
      await take.typeInShell(80, 24, "ANTHROPIC_AUTH_TOKEN= ANTHROPIC_API_KEY=dummy claude");
      await take.sees(/API key/);
      await take.record("api-key", question("Do you want to use this API key?", ["Yes", "No (recommended)"], 1));
      take.write(
        "Working/shop/.mcp.json",
        JSON.stringify({ mcpServers: { tracker: { type: "http", url: `${take.site}/mcp` } } }),
      );
      await take.typeInShell(60, 24, "claude");
      await take.sees(/MCP/);
      await take.record(
        "project-mcp-server",
        approval(
          "New MCP server found in this project: tracker",
          [
            "Use this MCP server",
            "Use this and all future MCP servers in this project",
            "Continue without using this MCP server",
          ],
          2,
        ),
      );
      take.configure(".claude.json", { hasCompletedOnboarding: false });
      await take.typeInShell(80, 40, "claude");
      await take.sees(/text style/);
      const modes = ["", " (colorblind-friendly)", " (ANSI colors only)"].flatMap((kind) => [
        `Dark mode${kind}`,
        `Light mode${kind}`,
      ]);
      await take.record(
        "theme",
        question("Choose the text style that looks best with your terminal", ["Auto (match terminal)", ...modes]),
      );
    },

    async settings(take) {
      trustProject(take);
      take.configure(".claude/settings.json", { tui: "unknown" });
      await take.typeInShell(60, 24, "claude");
      await take.sees(/Settings Error/);
      await take.record(
        "invalid",
        question("Settings Error", ["Fix with Claude", "Exit and fix manually", "Continue without these settings"]),
      );
    },

    async classic(take) {
      await take.launch(60, 24, { env: [["CLAUDE_CODE_NO_FLICKER", "0"]] });
      await take.ask("Make the directory", { text: REPLIES.list, shell: COMMANDS.other });
      await take.record("command", approval(PROCEED, accessOptions(take)));
      await take.press(KEY.enter);
      await take.sees(/Done/);
      await take.record("after-approval", READY);
    },

    async auto(take) {
      trustProject(take);
      take.write(".claude/settings.json", "{}");
      await take.typeInShell(80, 24, "claude");
      await take.sees(claude.started);
      await take.record("fresh", READY);
      await take.ask("Back it up", { shell: COMMANDS.long });
      await take.sees(/Auto mode can/);
      await take.record("notice", { label: "question", question: "Auto mode can't check actions in this session" });
      await take.press(KEY.enter);
      await take.record("command", approval(PROCEED, ["No", "Yes"]));
    },
  },
};
