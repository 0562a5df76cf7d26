import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const COLS = 120;
export const ROWS = 40;

const PATIENCE_MS = 60_000;

/** One scenario's scratch directory, and everything that must be stopped when it ends. */
export class Rig extends AsyncDisposableStack {
  readonly dir: string = mkdtempSync(join(tmpdir(), "vogt-bench-"));
  /** Every subject gets this environment, so that nobody's settings reach it. */
  readonly env = { PATH: process.env.PATH, HOME: this.dir, SHELL: "/bin/sh", LANG: "C.UTF-8" };

  constructor() {
    super();
    this.defer(() => rmSync(this.dir, { recursive: true, force: true }));
  }
}

export function findPeer(name: string): string {
  const path = Bun.which(name);
  if (path) return path;
  throw new Error(
    `${name} is not on PATH. Install it with \`apt install ${name}\`, \`brew install ${name}\` or \`micromamba install -c conda-forge ${name}\`.`,
  );
}

/** Fails a wait that would otherwise never end. */
export function patiently<Result>(what: string, result: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`waited ${PATIENCE_MS / 1000} s for ${what}`)), PATIENCE_MS);
    result.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** The first group of the first match in a server's output, all of which is drained. */
export function announced(output: ReadableStream<Uint8Array>, pattern: RegExp): Promise<string> {
  const { promise, resolve, reject } = Promise.withResolvers<string>();
  const drain = async (): Promise<void> => {
    let text = "";
    let found: string | undefined;
    for await (const bytes of output) {
      if (found) continue;
      text += Buffer.from(bytes).toString();
      found = pattern.exec(text)?.[1];
      if (found) resolve(found);
    }
    throw new Error(`a server did not start: ${text}`);
  };
  drain().catch(reject);
  return patiently(String(pattern), promise);
}
