import "./sign-in.css";
import type { JSX } from "@solidjs/web";
import { createSignal, onSettled, Show } from "solid-js";
import { Button } from "../ui/button.tsx";
import { TextField } from "../ui/field.tsx";
import { Logo } from "../ui/icon.tsx";
import { Notice } from "../ui/states.tsx";
import { createSubmission } from "../ui/submission.ts";
import type { Account } from "./account.ts";

export function SignInPage(props: { account: Account }): JSX.Element {
  let input!: HTMLInputElement;
  const [token, setToken] = createSignal("");
  const submission = createSubmission(() => props.account.signIn(token().trim()));
  const problem = (): string | false =>
    submission.error() ?? (props.account.rejected() && "You were signed out: the engine no longer accepts your token.");

  onSettled(() => {
    document.title = "Sign in · Vogt";
    input.focus();
  });

  return (
    <main class="sign-in">
      <Logo size={44} />
      <h1>Sign in to Vogt</h1>
      <p class="muted">{location.host}</p>
      <form onSubmit={submission.onSubmit}>
        <TextField
          ref={(element) => {
            input = element;
          }}
          label="Token"
          type="password"
          autocomplete="off"
          required
          onInput={(event) => setToken(event.currentTarget.value)}
        />
        <Show when={problem()}>{(text) => <Notice tone="danger">{text()}</Notice>}</Show>
        <Button type="submit" variant="primary" disabled={submission.busy()}>
          Sign in
        </Button>
      </form>
      <p class="sign-in-help">
        When <code>vogt-engine</code> starts, it prints a sign-in link, or the path of the file that holds the token.
      </p>
    </main>
  );
}
