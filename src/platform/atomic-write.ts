import { renameSync, rmSync, writeFileSync } from "node:fs";

/** Replaces a private file so that a reader, or a crash, finds the old content or the new. */
export function writeFileAtomic(path: string, content: string | Uint8Array, mode: number = 0o600): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, content, { mode });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}
