type Fields = Record<string, string | number | boolean | undefined>;

/** Leaves out the fields that are empty. */
export function withQuery(route: string, fields: Fields): string {
  const given = Object.entries(fields).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `${route}?${new URLSearchParams(given)}` : route;
}
