import { type Accessor, createMemo, createSignal, onSettled } from "solid-js";
import { EngineClient, EngineError } from "../engine/client.ts";

export type Account = {
  /** Absent while signed out. */
  client: Accessor<EngineClient | undefined>;
  /** The engine stopped accepting the saved token. */
  rejected: Accessor<boolean>;
  signIn(token: string): Promise<void>;
  signOut(): void;
};

const NOT_ACCEPTED = "The engine does not accept that token.";

/** This browser's credential for one engine. All tabs share it. */
export function createAccount(baseUrl: URL): Account {
  const storageKey = `vogt.token:${baseUrl.pathname}`;
  const [token, setToken] = createSignal(localStorage.getItem(storageKey));
  const [rejected, setRejected] = createSignal(false);

  const client = createMemo(() => {
    const current = token();
    if (!current) return undefined;
    return new EngineClient(baseUrl, current, () => {
      // A late refusal of an earlier token says nothing about its successor.
      if (localStorage.getItem(storageKey) !== current) return;
      signOut();
      setRejected(true);
    });
  });

  async function signIn(candidate: string): Promise<void> {
    // A header cannot carry anything else, and fetch's own complaint would puzzle.
    if (!/^[ -~]+$/.test(candidate)) throw new Error(NOT_ACCEPTED);
    await new EngineClient(baseUrl, candidate).request("GET", "api/auth/check").catch((cause: unknown) => {
      throw cause instanceof EngineError && cause.status === 401 ? new Error(NOT_ACCEPTED) : cause;
    });
    localStorage.setItem(storageKey, candidate);
    setRejected(false);
    setToken(candidate);
  }

  function signOut(): void {
    localStorage.removeItem(storageKey);
    setToken(null);
  }

  onSettled(() => {
    const followOtherTabs = (): void => void setToken(localStorage.getItem(storageKey));
    addEventListener("storage", followOtherTabs);
    return () => removeEventListener("storage", followOtherTabs);
  });

  return { client, rejected, signIn, signOut };
}

/** Reads the token of a sign-in link, and wipes it from the address bar and the tab's history. */
export function takeLinkToken(): string | undefined {
  // In a query string "+" means a space; in a token it is itself.
  const token = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (token === null) return undefined;
  history.replaceState(null, "", "#/");
  return token;
}
