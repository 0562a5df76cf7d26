import { createRouter, hashHistory } from "@solidjs/router";
import type { JSX } from "@solidjs/web";
import { Compass } from "lucide";
import { createSignal, onSettled, Show, useContext } from "solid-js";
import { createEngine, EngineContext } from "../engine/engine.ts";
import { createAccount, takeLinkToken } from "../sign-in/account.ts";
import { SignInPage } from "../sign-in/sign-in-page.tsx";
import { Page } from "../ui/page.tsx";
import { EmptyState, LoadingState } from "../ui/states.tsx";
import { messageOf } from "../ui/submission.ts";
import { createTheme } from "../ui/theme.ts";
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

/** Shows the pages to whoever is signed in, and the sign-in form to everyone else. */
function Gate(): JSX.Element {
  const toast = useContext(ToastContext);
  const theme = createTheme();
  const account = createAccount(new URL(".", location.href));
  const firstLinkToken = takeLinkToken();
  const [checkingLink, setCheckingLink] = createSignal(firstLinkToken !== undefined);

  async function signInByLink(token: string | undefined): Promise<void> {
    if (token === undefined) return;
    await account.signIn(token).catch((cause) => toast(`The sign-in link failed. ${messageOf(cause)}`, "danger"));
    setCheckingLink(false);
  }

  onSettled(() => {
    void signInByLink(firstLinkToken);
    // A link pasted into an open tab loads nothing. Capturing gets to the token before the router does.
    const onHashChange = (): void => void signInByLink(takeLinkToken());
    addEventListener("hashchange", onHashChange, true);
    return () => removeEventListener("hashchange", onHashChange, true);
  });

  const Router = createRouter({
    history: hashHistory(),
    // Hash links need no help: the browser follows them, and the router hears of it.
    explicitLinks: true,
    routes: [...PAGES.map(({ path, component }) => ({ path, component })), { path: "*rest", component: NotFound }],
  });

  return (
    <Show when={!checkingLink()} fallback={<LoadingState />}>
      <Show when={account.client()} keyed fallback={<SignInPage account={account} />}>
        {(client) => {
          const engine = createEngine(client);
          return (
            <EngineContext value={engine}>
              <Router>
                {(route) => (
                  <Shell theme={theme} onSignOut={account.signOut}>
                    {route.children}
                  </Shell>
                )}
              </Router>
            </EngineContext>
          );
        }}
      </Show>
    </Show>
  );
}

function NotFound(): JSX.Element {
  return (
    <Page title="Not found" back="#/">
      <EmptyState icon={Compass} title="There is no such page" text="The link may be mistyped or out of date.">
        <a class="button" data-variant="secondary" href="#/">
          All sessions
        </a>
      </EmptyState>
    </Page>
  );
}
