import { CODEX, configure, EDIT, marked, NO, patch, RUN, runOptions, trustProject, YES } from "../codex.ts";
import { call, labelsOf } from "../material.ts";
import { approval, KEY, question, type Scenario, trust } from "../take.ts";
import {
  addShippingFiles,
  CARRIER,
  COMMANDS,
  COURIER,
  INSTALLER,
  LABEL_FIELDS,
  PLAN,
  REFUND,
  TICKET,
  TIMEOUT,
  ZONES,
} from "./material.ts";
import { promptScenarios } from "./turns.ts";

const runDialog = (prefix?: string, selected = 0) => approval(RUN, runOptions(prefix), selected);
const fileDialog = (selected = 0) =>
  approval(EDIT, [YES, "Yes, and don't ask again for these files (a)", NO], selected);
const addFile = ({ path, content }: typeof ZONES) => `*** Add File: ${path}\n${marked("+", content)}`;
const askUser = (...asked: (typeof COURIER)[]) =>
  call("request_user_input", { questions: asked.map((one, index) => ({ id: `q${index}`, ...one })) });
const answers = (asked: typeof COURIER, selected = 0) =>
  question(asked.question, [...labelsOf(asked), "None of the above"], selected);

export const codexScenarios: Record<string, Scenario> = {
  ...promptScenarios({
    asking: /Yes, proceed/,
    quotes: {
      dialog: `${EDIT}\n\n› 1. ${YES}\n  2. ${NO}\n\nPress enter to confirm or esc to cancel`,
      gate: "Trust this folder?\n\n› 1. Trust and continue\n  2. Quit\n\nenter continue · esc quit",
      busy: "• Working (12s • esc to interrupt)",
    },
  }),

  async shell(take) {
    await take.launch(100, 30);
    await take.ask("Drop the old rates", { shell: COMMANDS.remove });
    await take.record("remove", runDialog(COMMANDS.remove));
    await take.press(KEY.down, KEY.down);
    await take.resize(40, 14);
    await take.record("remove-moved-resized", approval(RUN, [NO]));
    await take.dismiss();
    await take.resize(66, 13);
    await take.ask("Commit that", { shell: COMMANDS.commit });
    await take.record("commit", approval(RUN, runOptions(COMMANDS.commit).slice(0, 2)));
    await take.dismiss();
    await take.resize(42, 30);
    await take.ask("Rank the sources", { text: "1. Count\n2. Sort", shell: COMMANDS.pipeline });
    await take.press(KEY.down);
    await take.record("pipeline-moved", runDialog(COMMANDS.pipeline.split(" | ")[0], 1));
    await take.dismiss();
    await take.resize(55, 20);
    await take.ask("Print the weights", { shell: COMMANDS.script });
    await take.record("script", runDialog());
    await take.resize(180, 50);
    await take.record("script-resized", runDialog());
    await take.dismiss();
    await take.resize(48, 18);
    await take.ask("Rename it for export", { shell: COMMANDS.unicode });
    await take.record("unicode", runDialog(COMMANDS.unicode));
  },

  async changes(take) {
    addShippingFiles(take);
    await take.launch(72, 28);
    await take.ask("Wait longer for the courier", { edit: TIMEOUT });
    await take.record("setting", fileDialog());
    await take.press(KEY.down, KEY.down);
    await take.resize(66, 13);
    await take.record("setting-moved-resized", fileDialog(2));
    await take.dismiss();
    await take.resize(42, 30);
    await take.ask("Change the carrier", { edit: CARRIER });
    await take.record("long-name", fileDialog());
    await take.dismiss();
    await take.resize(140, 45);
    await take.ask("Add an installer", patch(`${addFile(INSTALLER)}\n*** Delete File: rates.js`));
    await take.press(KEY.down);
    await take.record("add-and-delete-moved", fileDialog(1));
    await take.dismiss();
    await take.resize(48, 18);
    await take.ask("List the zones", patch(addFile(ZONES)));
    await take.record("new-long-file", fileDialog());
  },

  async asking(take) {
    configure(take, { mcp_servers: { helpdesk: { url: `${take.site}/mcp` } } });
    await take.launch(72, 28);
    await take.ask("Report the loss", { tool: { namespace: "mcp__helpdesk", name: "create_ticket", input: TICKET } });
    await take.press(KEY.down, KEY.down);
    await take.record(
      "mcp-moved",
      approval(
        'Allow the helpdesk MCP server to run tool "create_ticket"?',
        ["Allow", "Allow for this session", "Always allow", "Cancel"],
        2,
      ),
    );
    await take.launch(100, 30);
    await take.send("/plan");
    await take.ask("Choose a courier", askUser(COURIER));
    await take.record("four-choices", answers(COURIER));
    await take.press(KEY.down, KEY.down);
    await take.resize(48, 18);
    await take.record("four-choices-moved-resized", answers(COURIER, 2));
    await take.dismiss();
    await take.resize(55, 20);
    await take.ask("Settle the details", askUser(REFUND, LABEL_FIELDS));
    await take.record("yes-or-no", answers(REFUND));
    await take.press(KEY.enter, KEY.down);
    await take.resize(40, 14);
    await take.record("last-moved-resized", question(LABEL_FIELDS.question, labelsOf(LABEL_FIELDS), 1));
    await take.dismiss();
    await take.resize(42, 30);
    await take.ask("Work out the tracking", { text: `<proposed_plan>\n${PLAN}\n</proposed_plan>` });
    await take.press(KEY.down, KEY.down);
    await take.record(
      "plan-moved",
      approval(
        "Implement this plan?",
        ["Yes, implement this plan", "Yes, clear context and implement", "No, stay in Plan mode"],
        2,
      ),
    );
  },

  async startup(take) {
    const folder = (selected: number) =>
      trust("Trust this folder?", ["Trust and continue", "Back to Agent Command Center"], selected);
    take.write("Working/shop/parcel tracking (old copy)/README", "");
    await take.typeInShell(48, 18, CODEX, "shop/parcel tracking (old copy)");
    await take.sees(/Trust/);
    await take.record("folder", folder(0));
    await take.press(KEY.down);
    await take.resize(140, 45);
    await take.record("folder-moved-resized", folder(1));
    await take.typeInShell(66, 13, `${CODEX} 'Count the parcels'`);
    await take.sees(/Trust/);
    await take.record("folder-with-prompt", folder(0));
    trustProject(take);
    await take.typeInShell(42, 30, `${CODEX} --model gpt-5.5`);
    await take.sees(/Try new model/);
    await take.record("new-model", question("Meet GPT-6 Sol", ["Try new model", "Use existing model"]));
  },
};
