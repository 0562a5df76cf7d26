import { expect, test } from "bun:test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "../support/eventually.ts";
import { FILL, lock, logged, pidsOf, readiness, SMALL_DISK, startWithOwnMounts } from "../support/faults.ts";
import { makeTask, textsOf } from "../support/tasks.ts";
import { running, startWithModel } from "../support/turns.ts";

/** Three turns, waiting for the model, for a command and for a person, and a task's run between two findings. */
async function startWork({ engine, model, v1, begin }) {
  const [go, ran] = [join(engine.home, "go"), join(engine.home, "ran")];
  const held = `until [ -e ${go} ]; do sleep 0.02; done`;
  const reply = Promise.withResolvers();
  const turns = {
    thinking: await begin([{ text: "Done.", after: reply.promise }]),
    commanding: await begin([running(`echo once >> ${ran}; ${held}`), { text: "Done." }]),
    asking: await begin([running("true"), { text: "Done." }]),
  };
  const task = await makeTask(engine.api, { script: `echo VOGT_NOTIFY: before; ${held}; echo VOGT_NOTIFY: during` });
  const run = await task.run();
  await Promise.all([
    model.turns.find(({ prompt }) => prompt === turns.thinking.input),
    v1.answer(turns.commanding.turn, "allow_once"),
    v1.request(turns.asking.turn),
    task.latest(({ findings }) => findings.length > 0),
    eventually(() => expect(existsSync(ran)).toBe(true)),
  ]);
  const endingOf = ({ turn }) => v1.ended(turn).then(({ status, text, error }) => `${status}: ${error ?? text}`);
  return {
    task,
    run,
    turns,
    release() {
      reply.resolve();
      writeFileSync(go, "");
    },
    endings: () => Promise.all([turns.thinking, turns.commanding].map(endingOf)),
    /** The question is still open, no command was repeated, and every session and the task take new work. */
    async goesOn() {
      await v1.answer(turns.asking.turn, "allow_once");
      expect(await endingOf(turns.asking)).toBe("completed: Done.");
      for (const { session } of Object.values(turns)) expect((await v1.say(session, "again")).status).toBe("completed");
      expect(readFileSync(ran, "utf8")).toBe("once\n");
      const { id } = await task.run();
      expect(await task.concluded()).toMatchObject({ id, outcome: "succeeded" });
    },
  };
}

/** While nothing can be stored, the model replies, the command ends, and the run has its second finding and exits. */
async function outlastsRefusedWrites(bench, cause: string, impose: () => Promise<() => unknown>) {
  const { engine, v1 } = bench;
  const work = await startWork(bench);
  const { thinking, commanding, asking } = work.turns;
  const lift = await impose();
  try {
    expect(await readiness(engine)).toContain(cause);
    work.release();
    await engine.api.exited(work.run.session_id);
    const hasFailed = ({ turn }) =>
      engine.logs.some(({ msg, turn_id }) => msg === "a turn failed" && turn_id === turn.id);
    await engine.printed.until(() => [thinking, commanding].every(hasFailed));
    const { id } = await v1.request(asking.turn);
    const { status, reply } = await v1.exchange("POST", `/requests/${id}/resolve`, { decision: "allow_once" });
    expect([status, reply.error?.message]).toEqual([503, cause]);
  } finally {
    await lift();
  }

  await logged(engine, "database.recovered");
  expect(await work.endings()).toEqual([`failed: ${cause}`, `failed: ${cause}`]);
  const run = await work.task.concluded();
  expect([run.outcome, textsOf(run)]).toEqual(["succeeded", ["before", "during"]]);
  await engine.restart();
  expect(await work.task.concluded()).toEqual(run);
  await work.goesOn();
}

test.concurrent("a locked database: turns that need it fail with the cause, and a run loses nothing", async () => {
  await using bench = await startWithModel();
  await outlastsRefusedWrites(bench, "the database is locked by another program; close that program", async () => {
    const holder = lock(bench.engine);
    return () => holder.close();
  });
});

test.concurrent.if(process.platform === "linux")("a full disk: the same", async () => {
  let bench: Awaited<ReturnType<typeof startWithModel>>;
  await using machine = await startWithOwnMounts(SMALL_DISK, async (options) => {
    bench = await startWithModel(options);
    return bench.engine;
  });
  await using _ = { [Symbol.asyncDispose]: () => bench.model.stop() };
  await outlastsRefusedWrites(bench, "the disk is full; free some space", async () => {
    await machine.shell(FILL);
    return () => machine.shell('rm "$1/filler"');
  });
});

test.concurrent("a killed host: turns go on, and a run fails with the cause and keeps its findings", async () => {
  await using bench = await startWithModel();
  const work = await startWork(bench);
  process.kill((await pidsOf(bench.engine)).host_pid, "SIGKILL");
  const run = await work.task.concluded();
  expect([run.outcome, run.summary, textsOf(run)]).toEqual([
    "failed",
    expect.stringContaining("lost with the PTY host"),
    ["before"],
  ]);
  work.release();
  expect(await work.endings()).toEqual(["completed: Done.", "completed: Done."]);
  await work.goesOn();
});
