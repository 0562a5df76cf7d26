import { endsWithin } from "../platform/deadline.ts";
import { Refusal } from "../platform/errors.ts";
import type { Answerer } from "./gates.ts";
import type { QueuedSteering } from "./progress.ts";
import type { GateRecord, TaskRun } from "./run-model.ts";
import type { Flight } from "./runner.ts";

/** What a person can do to a task's runs in flight. Each takes the runs that the request can mean. */

/** A process stuck in the kernel ignores even SIGKILL. */
const STOP_WAITS_MS = 20_000;

export async function steerRun(flights: Flight[], steering: QueuedSteering): Promise<void> {
  if (!steering.text.trim() && !steering.interrupt) throw new Refusal("bad-request", "text: is blank");
  const flight = flights.findLast(({ run }) => !run.progress.ending);
  const driver = await flight?.driver;
  if (!driver || flight?.run.progress.ending) throw new Refusal("conflict", "the task has no run in flight");
  await driver.steer(steering);
}

/** `past` tells a gate that has closed from one that never was. */
export async function answerGate(
  flights: Flight[],
  past: () => TaskRun[],
  { gateId, option, ...answerer }: Answerer & { gateId: string; option: number },
): Promise<GateRecord> {
  const open = flights.flatMap(({ run, driver }) =>
    (run.record.gates ?? [])
      .filter(({ id, state }) => id === gateId && state === "open")
      .map((gate) => ({ gate, driver })),
  );
  if (open.length > 1) throw new Refusal("conflict", "several runs wait at this gate; name one with run_id");
  const driver = await open[0]?.driver;
  if (open[0] && driver) return driver.gates.answer(open[0].gate, option, answerer);
  const closed = past()
    .flatMap(({ gates = [] }) => gates)
    .findLast(({ id }) => id === gateId);
  throw closed ? new Refusal("conflict", `the gate is ${closed.state} already`) : new Refusal("not-found");
}

export async function stopRun({ run, driver, landed }: Flight, by: string): Promise<TaskRun> {
  await (await driver)?.gates.blockAll(`${by} stopped the run`, by);
  if (run.record.status === "running") run.end({ outcome: "failed", summary: `Stopped by ${by}`, by });
  await endsWithin(STOP_WAITS_MS, landed);
  if (run.record.status === "running") throw new Refusal("conflict", "the run was told to stop and has not ended yet");
  return run.record;
}
