/** The engine that serves this page. */
export const HOME_URL = new URL(".", location.href);

/** Names an engine in local storage. One on this site shares what it keeps there with its own page. */
export function storageNameOf(engine: URL): string {
  return engine.origin === HOME_URL.origin ? engine.pathname : engine.href;
}

/** The storage key of something that means nothing to another engine. The engine at the site's root has the plain key. */
export function keyOn(engine: URL, key: string): string {
  const name = storageNameOf(engine);
  return name === "/" ? key : `${name} ${key}`;
}
