import { describe, expect, test } from "bun:test";
import { eventually } from "../support/eventually.ts";
import {
  answers,
  diagnosis,
  FILL,
  killChild,
  logged,
  pidsOf,
  readiness,
  recovers,
  SMALL_DISK,
  startRefusal,
  startWithOwnMounts,
} from "../support/faults.ts";

describe.if(process.platform === "linux")("the state directory", () => {
  test.concurrent("on a full disk: sessions go on, through a restart too, and what happened is stored later", async () => {
    await using machine = await startWithOwnMounts(SMALL_DISK);
    const { engine, shell } = machine;
    const [kept, ending] = [await engine.api.shell(), await engine.api.shell()];
    await shell(FILL);

    expect(await startRefusal(engine)).toBe("500 io error: the disk is full; free some space");
    expect(await readiness(engine)).toMatch(
      /^503 state_dir: not writable: the disk is full.* database: the disk is full/,
    );
    expect(await diagnosis(engine)).toMatch(/^1\nfail state directory: .* 0B free/);
    await engine.api.submit(ending, "exit 7");
    await engine.api.exited(ending);
    await answers(engine, kept);

    await killChild(engine, (await pidsOf(engine)).pid).listens();
    await answers(engine, kept);
    await shell('rm "$1/filler"');
    await logged(engine, "database.recovered");
    await recovers(engine, kept);
    expect(await engine.api.get(`/api/history/${ending}`)).toMatchObject({ exit_code: 7 });
    await eventually(async () => expect((await engine.cli(["ls"])).stdout).toContain(kept.slice(0, 8)));
    expect(await shell(`cat "$1/output/${ending}"/*.log`)).toContain("exit 7");
  });

  test.concurrent("read-only: sessions go on, a start says why it fails, and the engine comes back by itself", async () => {
    await using machine = await startWithOwnMounts(SMALL_DISK);
    const { engine, shell } = machine;
    const kept = await engine.api.shell();
    // Files that are open keep a file system from being remounted, so a read-only view covers it.
    await shell('mount --bind "$1" "$1"; mount -o remount,bind,ro "$1"');

    expect(await readiness(engine)).toStartWith("503 state_dir: not writable: the file system is read-only");
    expect(await diagnosis(engine)).toMatch(
      /^1\nfail state directory: the file system is read-only.*fail engine: state_dir/s,
    );
    await answers(engine, kept);

    const next = killChild(engine, (await pidsOf(engine)).pid);
    await next.prints(/vogt-engine: state_dir: the file system is read-only; mount it for writing/);
    await logged(engine, "engine.crash", ({ restart_in_ms }) => restart_in_ms === 200);
    await shell('umount --lazy "$1"');
    await next.listens();
    await recovers(engine, kept);
  });
});
