import { ACCEPT_EDITS, AUTO, accessOptions, claude, PROCEED, trustProject } from "../claude.ts";
import { call, labelsOf } from "../material.ts";
import { approval, KEY, question, type Scenario, trust } from "../take.ts";
import {
  addShippingFiles,
  CARRIER,
  COMMANDS,
  COURIER,
  INSTALLER,
  LABEL_FIELDS,
  REFUND,
  TICKET,
  TIMEOUT,
  ZONES,
} from "./material.ts";
import { promptScenarios } from "./turns.ts";

const fileDialog = (action: string, selected = 0) =>
  approval(`Do you want to ${action}?`, ["Yes", ACCEPT_EDITS, "No"], selected);
const askUser = (asked: typeof COURIER, multiSelect = false) =>
  call("AskUserQuestion", { questions: [{ ...asked, multiSelect }] });
const answers = (asked: typeof COURIER, selected: number, ...extra: string[]) =>
  question(asked.question, [...labelsOf(asked), "Type something else", ...extra], selected);

export const claudeScenarios: Record<string, Scenario> = {
  ...promptScenarios({
    asking: /proceed\?/,
    quotes: {
      dialog:
        "Do you want to make this edit to courier.ini?\n❯ 1. Yes\n  2. Yes, allow all edits\n  3. No\n\nEsc to cancel",
      gate: "Trust this folder?\n\n❯ No, exit\n  Yes, I trust this folder\n\nEnter to confirm · Esc to cancel",
      busy: "✻ Pondering… (12s · esc to interrupt)",
    },
  }),

  async shell(take) {
    const remembering = (prefix: string) =>
      approval(PROCEED, ["Yes", `Yes, and don’t ask again for: ${prefix} *`, AUTO, "No"]);
    await take.launch(100, 30);
    await take.ask("Drop the old rates", { shell: COMMANDS.remove });
    await take.record("remove", approval(PROCEED, accessOptions(take)));
    await take.press(KEY.down, KEY.down, KEY.down);
    await take.resize(40, 14);
    await take.record("remove-moved-resized", approval(PROCEED, accessOptions(take), 3));
    await take.dismiss();
    await take.resize(66, 13);
    await take.ask("Commit that", { shell: COMMANDS.commit });
    await take.record("commit", remembering("git commit"));
    await take.dismiss();
    await take.resize(42, 30);
    await take.ask("Rank the sources", { text: "1. Count\n2. Sort", shell: COMMANDS.pipeline });
    await take.press(KEY.down);
    await take.record("pipeline-moved", approval(PROCEED, accessOptions(take), 1));
    await take.dismiss();
    await take.resize(55, 20);
    await take.ask("Print the weights", { shell: COMMANDS.script });
    await take.record("script", remembering("python3"));
    await take.resize(180, 50);
    await take.record("script-resized", remembering("python3"));
    await take.dismiss();
    await take.resize(48, 18);
    await take.ask("Rename it for export", { shell: COMMANDS.unicode });
    await take.record("unicode", approval(PROCEED, accessOptions(take)));
  },

  async changes(take) {
    const inProject = (path: string) => `${take.project}/${path}`;
    const change = (edit: typeof TIMEOUT) => [
      call("Read", { file_path: inProject(edit.path) }),
      { edit: { ...edit, path: inProject(edit.path) } },
    ];
    const create = ({ path, content }: typeof ZONES) => call("Write", { file_path: inProject(path), content });
    addShippingFiles(take);
    await take.launch(72, 28);
    await take.ask("Wait longer for the courier", ...change(TIMEOUT));
    await take.record("setting", fileDialog("make this edit to courier.ini"));
    await take.press(KEY.down, KEY.down);
    await take.resize(66, 13);
    await take.record("setting-moved-resized", fileDialog("make this edit to courier.ini", 2));
    await take.dismiss();
    await take.resize(42, 30);
    await take.ask("Change the carrier", ...change(CARRIER));
    await take.record("long-name", fileDialog("make this edit to customs-declaration-form.py"));
    await take.dismiss();
    await take.resize(140, 45);
    await take.ask("Add an installer", create(INSTALLER));
    await take.press(KEY.down);
    await take.record("new-menu-moved", fileDialog("create install.sh", 1));
    await take.dismiss();
    await take.resize(48, 18);
    await take.ask("List the zones", create(ZONES));
    await take.record("new-long-file", fileDialog("create zones.csv"));
  },

  async asking(take) {
    take.configure(".claude.json", { mcpServers: { helpdesk: { type: "http", url: `${take.site}/mcp` } } });
    await take.launch(100, 30);
    await take.ask("Choose a courier", askUser(COURIER));
    await take.record("four-choices", answers(COURIER, 0));
    await take.press(KEY.down, KEY.down);
    await take.resize(48, 18);
    await take.record("four-choices-moved-resized", answers(COURIER, 2));
    await take.dismiss();
    await take.resize(55, 20);
    await take.ask("Settle the refunds", askUser(REFUND));
    await take.record("yes-or-no", answers(REFUND, 0));
    await take.dismiss();
    await take.resize(42, 30);
    await take.ask("Design the label", askUser(LABEL_FIELDS, true));
    await take.press(KEY.down, " ", KEY.down, " ");
    await take.record("two-ticked", answers(LABEL_FIELDS, 2, "Submit"));
    await take.dismiss();
    await take.resize(72, 28);
    await take.ask("Report the loss", call("mcp__helpdesk__create_ticket", TICKET));
    await take.press(KEY.down);
    await take.record(
      "mcp-moved",
      approval(PROCEED, ["Yes", "Yes, and don't ask again for this tool in this project", "No"], 1),
    );
  },

  async startup(take) {
    const folder = (selected: number) =>
      trust("Trust this folder?", ["No, exit", "Yes, I trust this folder"], selected);
    take.write("Working/parcel tracking (old copy)/README", "");
    await take.typeInShell(48, 18, claude.name, "parcel tracking (old copy)");
    await take.sees(/trust/i);
    await take.record("folder", folder(0));
    await take.press(KEY.down);
    await take.resize(140, 45);
    await take.record("folder-moved-resized", folder(1));
    trustProject(take);
    take.write("depot/README", "");
    await take.typeInShell(42, 30, "claude --add-dir ../../depot");
    await take.sees(/Yes, add it/);
    // The dialog ignores a key that comes as soon as it opens.
    await Bun.sleep(2000);
    await take.press(KEY.down);
    await take.record(
      "extra-directory-moved",
      trust("Is this a directory you created or one you trust?", ["No, start without it", "Yes, add it"], 1),
    );
    await take.typeInShell(55, 20, "env -u ANTHROPIC_AUTH_TOKEN ANTHROPIC_API_KEY=placeholder claude");
    await take.sees(/use this API key/);
    await take.press(KEY.up);
    await take.record("key-moved", question("Do you want to use this API key?", ["Yes", "No (recommended)"]));
  },
};
