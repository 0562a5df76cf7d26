import * as TOML from "smol-toml";
import {
  COMMANDS,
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

export const RUN = "Would you like to run the following command?";
export const EDIT = "Would you like to make the following edits?";
export const YES = "Yes, proceed (y)";
export const NO = "No, and tell Codex what to do differently (esc)";
export const CODEX = "codex --no-daemon";

export const runOptions = (prefix?: string) =>
  prefix ? [YES, `Yes, and don't ask again for commands that start with \`${prefix}\` (p)`, NO] : [YES, NO];
export const marked = (mark: string, text: string) => text.trimEnd().replace(/^/gm, mark);
export const patch = (body: string) => ({
  tool: { name: "exec_command", input: { cmd: `apply_patch <<'P'\n*** Begin Patch\n${body}\n*** End Patch\nP` } },
});
export const configure = (take: Take, settings: object) => take.configure(".codex/config.toml", settings, TOML);
export const trustProject = (take: Take) =>
  configure(take, { projects: { [take.project]: { trust_level: "trusted" } } });

export const codex: Cli = {
  name: "codex",
  started: /Ask Codex/,
  interrupt: [KEY.esc],
  scenarios: {
    ...turnScenarios({
      dialog: `${RUN}\n\n$ rm -r build\n\n› 1. ${YES}\n  2. ${NO}\n\nPress enter to confirm or esc to cancel`,
      asking: /Yes, proceed/,
      retrying: /Reconnecting/,
    }),

    async commands(take) {
      await take.launch(120, 24);
      await take.ask("Mark it done", { shell: COMMANDS.short });
      await take.record("short", approval(RUN, runOptions(COMMANDS.short)));
      await take.press(KEY.down);
      await take.resize(40, 24);
      await take.record("short-moved-resized", approval(RUN, runOptions(COMMANDS.short), 1));
      await take.dismiss();
      await take.record("after-denial", READY);
      await take.resize(60, 40);
      await take.ask("Back it up", { text: "I will make two copies.", shell: COMMANDS.long });
      await take.record("long", approval(RUN, runOptions(COMMANDS.long.split(" && ")[0])));
      await take.dismiss();
      await take.resize(200, 24);
      await take.ask("Copy the sources", { shell: COMMANDS.multiLine });
      await take.press(KEY.down, KEY.down);
      await take.record("multi-line-moved", approval(RUN, runOptions("mkdir -p out"), 2));
      await take.dismiss();
      await take.resize(80, 24);
      await take.ask("Log the migration", { shell: COMMANDS.veryLong });
      await take.record("very-long", approval(RUN, runOptions()));
      await take.resize(45, 12);
      await take.record("very-long-resized", approval(RUN, runOptions()));
      await take.dismiss();
      await take.resize(50, 40);
      await take.ask("Write the menu", { shell: COMMANDS.menuLike });
      await take.record("menu-like", approval(RUN, runOptions()));
      await take.dismiss();
      await take.resize(80, 16);
      await take.ask("Do both", { shell: COMMANDS.other, alongside: [{ shell: COMMANDS.short }] });
      // The two calls race to ask first.
      const shown = async () => /^ {2}\$ (.*\S)/m.exec(await take.sees(/Yes, proceed/))[1];
      await take.record("parallel-first", approval(RUN, runOptions(await shown())));
      await take.press(KEY.enter);
      await take.resize(60, 24);
      await take.record("parallel-second", approval(RUN, runOptions(await shown())));
    },

    async files(take) {
      const edits = [YES, "Yes, and don't ask again for these files (a)", NO];
      await take.launch(80, 24);
      await take.ask("Raise the tax", { edit: { path: "cart.js", ...SMALL_EDIT } });
      await take.record("edit", approval(EDIT, edits));
      await take.press(KEY.down);
      await take.resize(40, 16);
      await take.record("edit-moved-resized", approval(EDIT, edits.slice(0, 2), 1));
      await take.dismiss();
      await take.resize(120, 40);
      await take.ask(
        "Fix the rates",
        patch(`*** Update File: rates.js\n@@\n${marked("-", OLD_RATES)}\n${marked("+", NEW_RATES)}`),
      );
      await take.record("big-diff", approval(EDIT, edits));
      await take.dismiss();
      await take.resize(45, 24);
      await take.ask("Write the notes", patch(`*** Add File: NOTES.md\n${marked("+", NOTES)}`));
      await take.press(KEY.down, KEY.down);
      await take.record("create-moved", approval(EDIT, edits, 2));
      await take.dismiss();
      await take.resize(200, 12);
      take.write("Working/diary.txt", "Nothing yet.");
      await take.ask("Read my diary", { shell: "cat ../diary.txt" });
      await take.record("read-outside", approval(RUN, runOptions("cat ../diary.txt")));
    },

    async tools(take) {
      const asks = 'Allow the tracker MCP server to run tool "create_ticket"?';
      const options = ["Allow", "Allow for this session", "Always allow", "Cancel"];
      configure(take, { mcp_servers: { tracker: { url: `${take.site}/mcp` } } });
      await take.launch(80, 24);
      await take.ask("File a ticket", { tool: { namespace: "mcp__tracker", name: "create_ticket", input: TICKET } });
      await take.record("mcp", approval(asks, options));
      await take.press(KEY.down);
      await take.resize(50, 24);
      await take.record("mcp-moved-resized", approval(asks, options, 1));
      await take.dismiss();
      await take.resize(80, 24);
      await take.send("/permissions");
      await take.record(
        "permissions-picker",
        question(
          "Update Model Permissions",
          ["Ask for approval", "Approve for me", "Full Access", "Read Only (current)"],
          3,
        ),
      );
    },

    async plan(take) {
      const asks = (...questions: (typeof DATABASE)[]) => ({
        tool: {
          name: "request_user_input",
          input: { questions: questions.map((one) => ({ ...one, id: one.header })) },
        },
      });
      await take.launch(80, 24);
      await take.send("/plan");
      await take.record("fresh", READY);
      await take.ask("Pick a database", asks(DATABASE));
      await take.record("question", question(DATABASE.question, [...labelsOf(DATABASE), "None of the above"]));
      await take.dismiss();
      await take.resize(45, 24);
      await take.ask("Ask me both", asks(ROLLOUT, DATABASE));
      await take.press(KEY.down);
      await take.record(
        "first-of-two-moved",
        question(ROLLOUT.question, [...labelsOf(ROLLOUT), "None of the above"], 1),
      );
      await take.press(KEY.enter);
      await take.resize(120, 16);
      await take.record("second-of-two", question(DATABASE.question, [...labelsOf(DATABASE), "None of the above"]));
      await take.dismiss();
      await take.resize(120, 24);
      await take.ask("Plan the rounding", { text: `<proposed_plan>\n${PLAN}\n</proposed_plan>` });
      const next = ["Yes, implement this plan", "Yes, clear context and implement", "No, stay in Plan mode"];
      await take.record("approval", approval("Implement this plan?", next));
      await take.press(KEY.down);
      await take.resize(50, 16);
      await take.record("approval-moved-resized", approval("Implement this plan?", next, 1));
    },

    async trust(take) {
      const folder = ["Trust and continue", "Back to Agent Command Center"];
      await take.typeInShell(80, 24, CODEX);
      await take.sees(/Trust/);
      await take.record("folder", trust("Trust this folder?", folder));
      await take.press(KEY.down);
      await take.resize(40, 16);
      await take.record("folder-moved-resized", trust("Trust this folder?", folder, 1));
      take.write("Working/shop/web/index.js", "");
      await take.typeInShell(50, 24, CODEX, "shop/web");
      await take.sees(/Trust/);
      await take.record("subdirectory", trust("Trust this folder?", folder));
    },

    async gates(take) {
      const models = ["Try new model", "Use existing model"];
      const directories = [
        `Use session directory (${take.project})`,
        `Use current directory (${take.project}/web)`,
        "Always use session directory",
        "Always use current directory",
      ];
      const hooks = ["Review hooks", "Trust all and continue", "Continue without trusting (hooks won't run)"];
      trustProject(take);
      await take.typeInShell(80, 24, `${CODEX} -m gpt-5.5`);
      await take.sees(/1\. /);
      await take.record("model-upgrade", question("Meet GPT-6 Sol", models));
      await take.press(KEY.down);
      await take.resize(45, 16);
      await take.record("model-upgrade-moved-resized", question("Meet GPT-6 Sol", models, 1));

      await take.typeInShell(60, 24, CODEX);
      await take.sees(codex.started);
      await take.ask("Explain the cart", { text: REPLIES.plain });
      take.write("Working/shop/web/index.js", "");
      await take.typeInShell(120, 24, `${CODEX} resume --last --all`, "shop/web");
      await take.sees(/1\. /);
      await take.record("resume-directory", question("Working directory · resume", directories));
      await take.press(KEY.down);
      await take.resize(50, 24);
      await take.record("resume-directory-moved-resized", question("Working directory · resume", directories, 1));

      take.configure(".codex/hooks.json", { hooks: { Stop: [{ hooks: [{ type: "command", command: "true" }] }] } });
      await take.typeInShell(80, 16, CODEX);
      await take.sees(/review/);
      await take.record("hooks-review", approval("Hooks need review", hooks));
      await take.press(KEY.down);
      await take.resize(40, 24);
      await take.record("hooks-review-moved-resized", approval("Hooks need review", hooks, 1));
    },
  },
};
