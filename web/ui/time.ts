import ms from "ms";

const MINUTE_MS = 60_000;

export function formatTime(time: string, precision: "short" | "medium" = "short"): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: precision });
}

/** "3 days ago" or "in 2 hours", as of this call. */
export function relativeTime(time: string): string {
  const ahead = Date.parse(time) - Date.now();
  if (Math.abs(ahead) < MINUTE_MS) return ahead > 0 ? "within a minute" : "just now";
  const span = ms(Math.abs(ahead), { long: true });
  return ahead > 0 ? `in ${span}` : `${span} ago`;
}
