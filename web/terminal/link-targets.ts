export type FileTarget = { kind: "file"; path: string; line?: number };
export type LinkTarget = FileTarget | { kind: "web"; url: string } | { kind: "refused"; url: string };

const WEB_SCHEMES = ["http:", "https:", "mailto:"];
/** A run of path characters, then a line as most tools, tsc or Python write it. */
const CANDIDATE = /([\p{L}\p{N}_.@+~/-]+)(?::(\d+)(?::\d+)?|\((\d+)(?:,\d+)?\)|(?=", line (\d+))|)/gu;
const EXTENSION = /[^/]\.[a-z][a-z\d]{0,9}$/i;

/** A program chooses these addresses, so only schemes that run nothing are followed. */
export function targetOfUri(uri: string): LinkTarget {
  try {
    const url = new URL(uri);
    // A long user name can pose as the host, and push the real one out of sight.
    url.username = url.password = "";
    if (WEB_SCHEMES.includes(url.protocol)) return { kind: "web", url: url.href };
    if (url.protocol !== "file:") return { kind: "refused", url: url.href };
    const line = Number(/^#L?(\d+)/.exec(url.hash)?.[1]) || undefined;
    return { kind: "file", path: decodeURIComponent(url.pathname), line };
  } catch {
    return { kind: "refused", url: uri };
  }
}

/** What has two of a slash, an extension and a line number counts as a path. `end` is exclusive. */
export function findPaths(text: string): { start: number; end: number; target: FileTarget }[] {
  return [...text.matchAll(CANDIDATE)].flatMap((match) => {
    const [whole, run = "", ...lines] = match;
    const line = Number(lines.find(Boolean)) || undefined;
    const path = line ? run : run.replace(/(?<!\.)\.+$/, "");
    const signs = [path.includes("/") && /\p{L}/u.test(path), EXTENSION.test(path), line].filter(Boolean);
    if (signs.length < 2 || path.startsWith("//")) return [];
    const end = match.index + (line ? whole : path).length;
    return [{ start: match.index, end, target: { kind: "file", path, line } }];
  });
}

export function describeTarget(target: LinkTarget): string {
  if (target.kind !== "file") return target.url;
  return target.line ? `${target.path}:${target.line}` : target.path;
}
