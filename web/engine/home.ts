/** The engine that serves this page. */
export const HOME_URL = new URL(".", location.href);

/** Names an engine in local storage. One on this site shares what it keeps there with its own page. */
export function storageNameOf(engine: URL): string {
  return engine.origin === HOME_URL.origin ? engine.pathname : engine.href;
}
