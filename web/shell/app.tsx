import { createRouter, hashHistory } from "@solidjs/router";
import type { JSX } from "@solidjs/web";
import { Compass } from "lucide";
import { createSignal, Match, onSettled, Switch, useContext } from "solid-js";
import type { EngineClient } from "../engine/client.ts";
import { createEngine, EngineContext } from "../engine/engine.ts";
import { createEngines, EnginesContext } from "../engine/engines.ts";
import { ViewPage } from "../sharing/view-page.tsx";
import { AccountContext, createAccount } from "../sign-in/account.ts";
import { takeLinkToken, viewSecret } from "../sign-in/links.ts";
import { SignInPage } from "../sign-in/sign-in-page.tsx";
import { Page } from "../ui/page.tsx";
import { EmptyState, LoadingState } from "../ui/states.tsx";
import { messageOf } from "../ui/submission.ts";
import { createTheme, type ThemeSetting } from "../ui/theme.ts";
import { ToastContext, Toasts } from "../ui/toast.tsx";
import { PAGES } from "./pages.ts";
import { Shell } from "./shell.tsx";

export function App(): JSX.Element {
  return (
    <Toasts>
      <Gate />
    </Toasts>
  );
}

/** Shows a view-only link's session to anyone, the pages to whoever is signed in, and the sign-in form to the rest. */
function Gate(): JSX.Element {
  const toast = useContext(ToastContext);
  const theme = createTheme();
  const baseUrl = new URL(".", location.href);
  const account = createAccount(baseUrl);
  const firstLinkToken = takeLinkToken();
  const [checkingLink, setCheckingLink] = createSignal(firstLinkToken !== undefined);
  const [viewing, setViewing] = createSignal(viewSecret());

  async function signInByLink(token: string | undefined): Promise<void> {
    if (token === undefined) return;
    await account.signInWithToken(token).catch((cause) => {
      const problem = `The sign-in link failed. ${messageOf(cause)}`;
      if (account.client()) toast(problem, "danger");
      else account.setProblem(problem);
    });
    setCheckingLink(false);
  }

  function onHashChange(): void {
    void signInByLink(takeLinkToken());
    setViewing(viewSecret());
  }

  onSettled(() => {
    void signInByLink(firstLinkToken);
    // A link pasted into an open tab loads nothing. Capturing gets to the token before the router does.
    addEventListener("hashchange", onHashChange, true);
    return () => removeEventListener("hashchange", onHashChange, true);
  });

  const signOut = (): void => void account.signOut().catch((cause) => toast(messageOf(cause), "warning"));

  return (
    <AccountContext value={account}>
      <Switch fallback={<SignInPage />}>
        <Match when={viewing()} keyed>
          {(secret) => <ViewPage baseUrl={baseUrl} secret={secret} />}
        </Match>
        <Match when={checkingLink()}>
          <LoadingState />
        </Match>
        <Match when={account.client()} keyed>
          {(client) => <SignedIn client={client} theme={theme} onSignOut={signOut} />}
        </Match>
      </Switch>
    </AccountContext>
  );
}

function SignedIn(props: { client: EngineClient; theme: ThemeSetting; onSignOut: () => void }): JSX.Element {
  const engine = createEngine(props.client);
  const Router = createRouter({
    history: hashHistory(),
    // Hash links need no help: the browser follows them, and the router hears of it.
    explicitLinks: true,
    routes: [
      ...PAGES.map(({ path, pattern, component }) => ({ path: pattern ?? path, component })),
      { path: "*rest", component: NotFound },
    ],
  });
  return (
    <EnginesContext
      value={createEngines(
        () => [engine],
        () => engine,
      )}
    >
      <EngineContext value={engine}>
        <Router>
          {(route) => (
            <Shell theme={props.theme} onSignOut={props.onSignOut}>
              {route.children}
            </Shell>
          )}
        </Router>
      </EngineContext>
    </EnginesContext>
  );
}

function NotFound(): JSX.Element {
  return (
    <Page title="Not found" back="#/">
      <EmptyState icon={Compass} title="There is no such page" text="The link may be mistyped or out of date.">
        <a class="button" data-variant="secondary" href="#/sessions">
          All sessions
        </a>
      </EmptyState>
    </Page>
  );
}
