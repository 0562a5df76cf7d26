import { opendir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Config } from "../platform/config/load.ts";
import { codeOf } from "../platform/errors.ts";
import type { ReadinessCheck } from "./status-model.ts";

export async function readinessChecks(config: Config): Promise<ReadinessCheck[]> {
  const unconfigured = (name: string, detail: string): ReadinessCheck => ({ name, ok: true, detail, fatal: false });
  return [
    await fatalCheck("workspace_root", "readable", async () => (await opendir(config.workspace_root)).close()),
    await fatalCheck("state_dir", "writable", async () => {
      const probe = join(config.state_dir, `probe-${crypto.randomUUID()}`);
      await writeFile(probe, "probe").finally(() => rm(probe, { force: true }));
    }),
    unconfigured("gui", "disabled"),
    unconfigured("vogt_core", "not configured"),
    unconfigured("workspace_agreement", "not configured"),
    unconfigured("backup_agreement", "not configured"),
  ];
}

async function fatalCheck(name: string, quality: string, probe: () => Promise<void>): Promise<ReadinessCheck> {
  // The route is public, so the detail gives the error's code and not its path.
  return probe().then(
    () => ({ name, ok: true, detail: quality, fatal: true }),
    (error) => ({ name, ok: false, detail: `not ${quality}: ${codeOf(error)}`, fatal: true }),
  );
}
