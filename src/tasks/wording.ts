import ms from "ms";
import { shortId } from "../platform/text.ts";
import type { Schedule } from "./model.ts";
import type { TaskRun } from "./run-model.ts";

export function scheduleInWords({ kind, minutes = 0, times, expression, time_zone = "UTC" }: Schedule): string {
  if (kind === "interval") return `every ${minutes % 60 === 0 ? `${minutes / 60}h` : `${minutes}m`}`;
  if (kind === "daily") return `daily at ${times?.join(", ")} ${time_zone}`;
  return kind === "cron" ? `${expression} ${time_zone}` : "manual";
}

export function standingOf({ outcome, gates }: TaskRun): string {
  return outcome ?? (gates?.some(({ state }) => state === "open") ? "at a gate" : "running");
}

/** What the run itself said is quoted, so that it cannot pass for a line of ours. */
export function runInLines(run: TaskRun): string[] {
  const { id, started_at, trigger, summary, conclusion, findings, gates = [], output } = run;
  const { duration_ms, branch, diffstat, cost } = conclusion ?? {};
  const figures = [
    trigger,
    duration_ms !== undefined && ms(duration_ms),
    branch,
    diffstat && `${diffstat.files} files +${diffstat.insertions} -${diffstat.deletions}`,
    cost?.total_usd !== undefined && `$${cost.total_usd}`,
  ];
  const details = [
    ...(summary ? [JSON.stringify(summary)] : []),
    ...gates.map(({ question, state, option_label }) => `gate ${JSON.stringify(question)}: ${option_label ?? state}`),
    ...findings.map(({ text }) => `finding ${JSON.stringify(text)}`),
    ...(output === undefined ? [] : [`output ${JSON.stringify(output)}`]),
  ];
  const head = `${shortId(id)} ${started_at} ${standingOf(run)} (${figures.filter(Boolean).join(", ")})`;
  return [head, ...details.map((line) => `  ${line}`)];
}
