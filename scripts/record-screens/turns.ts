import { COMMANDS, HELD, REPLIES } from "./material.ts";
import { KEY, READY, type Scenario, WORKING } from "./take.ts";

type Particulars = {
  /** The text of one of the CLI's own dialogs, for a reply to quote. */
  dialog: string;
  /** Text that shows when it asks to run a command, and when it retries a request. */
  asking: RegExp;
  retrying: RegExp;
};

/** The ready and working states, which every CLI reaches in the same way. */
export function turnScenarios({ dialog, asking, retrying }: Particulars): Record<string, Scenario> {
  return {
    async drafts(take) {
      await take.launch(80, 24);
      await take.record("fresh", READY);
      await take.press("rename the tax constant");
      await take.record("one-line", READY);
      await take.press(KEY.newline, "and keep the old name", KEY.newline, "as an alias");
      await take.resize(45, 16);
      await take.record("multi-line-resized", READY);
      await take.press(KEY.ctrlC);
      await take.resize(60, 24);
      await take.press("1. Yes, do the cart", KEY.newline, "2. No, not the rates", KEY.newline, "3. Ask me first");
      await take.record("numbered-list", READY);
      await take.press(KEY.ctrlC);
      await take.resize(120, 24);
      await take.press("/");
      await take.record("slash-popup", READY);
      await take.press("m");
      await take.resize(40, 16);
      await take.record("slash-popup-filtered", READY);
    },

    async replies(take) {
      await take.launch(50, 24);
      await take.ask("How should we round?", { text: REPLIES.list });
      await take.sees(/leave it/);
      await take.record("numbered-list", READY);
      await take.ask("What does the footer say?", { text: REPLIES.hint });
      await take.sees(/or just/);
      await take.record("interrupt-hint", READY);
      await take.resize(80, 40);
      await take.ask("Show me that dialog", { text: `It looks like this:\n\n\`\`\`\n${dialog}\n\`\`\`` });
      await take.record("quoted-dialog", READY);
      await take.resize(60, 16);
      await take.record("quoted-dialog-resized", READY);
      await take.ask("Think about that", HELD);
      await take.record("waiting-under-quoted-dialog", WORKING);
    },

    async small(take) {
      await take.launch(40, 12);
      await take.record("fresh", READY);
      await take.ask("Explain the cart", { text: REPLIES.plain });
      await take.record("after-reply", READY);
      await take.ask("Look deeper", HELD);
      await take.record("waiting", WORKING);
      await take.press("also check the rates");
      await take.record("waiting-with-draft", WORKING);
    },

    async waiting(take) {
      await take.launch(200, 24);
      await take.ask("Review the shop", HELD);
      await take.record("on-the-model", WORKING);
      await take.press(...take.cli.interrupt);
      await take.resize(120, 16);
      await take.record("after-interrupt", READY);
      await take.launch(45, 24);
      await take.ask("Audit the prices", HELD);
      await take.send("then update the notes");
      await take.record("message-queued", WORKING);
      await take.press("1. first the cart", KEY.newline, "2. then the rates");
      await take.resize(80, 24);
      await take.record("queued-with-numbered-draft", WORKING);
    },

    async streaming(take) {
      await take.launch(60, 24);
      await take.ask("List the rates", { text: REPLIES.long, paceMs: 80 });
      await take.sees(/Rate 2 /);
      await take.record("text", WORKING);
      await take.resize(40, 16);
      await take.record("text-resized", WORKING);
      await take.press(...take.cli.interrupt);
      await take.record("after-interrupt", READY);
      await take.resize(120, 24);
      await take.ask("Run the slow job", { text: "Starting it.", shell: COMMANDS.slow }, HELD);
      await take.sees(asking);
      await take.press(KEY.enter);
      await take.record("slow-tool", WORKING);
      await take.resize(50, 12);
      await take.record("slow-tool-resized", WORKING);
    },

    async errors(take) {
      await take.launch(80, 16);
      await take.ask("Send a bad request", { status: 400 });
      await take.sees(/scripted failure/);
      await take.record("after-api-error", READY);
      await take.ask("Try the broken server", { status: 500 });
      await take.sees(retrying);
      await take.record("retrying", WORKING);
      await take.resize(45, 24);
      await take.record("retrying-resized", WORKING);
    },
  };
}
