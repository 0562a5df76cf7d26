import { existsSync } from "node:fs";
import { lstat, readdir, unlink } from "node:fs/promises";
import { join } from "node:path";
import { codeOf, Refusal } from "../platform/errors.ts";
import { onDisk } from "../platform/file-names.ts";
import { fieldsOf } from "./git.ts";
import type { GitOp, GitOpResult } from "./model.ts";
import type { Repository } from "./repository.ts";
import { entriesIn, STATUS } from "./status.ts";

export async function applyOp(repository: Repository, request: GitOp): Promise<GitOpResult> {
  const { op } = request;
  if (op === "commit") {
    const message = messageOfCommit(request);
    await repository.runOnPaths(["add"], pathsOfCommit(repository, request));
    return { ok: true, commit: await commit(repository, message) };
  }
  if (op === "checkout") {
    const { branch = "", create } = request;
    await repository.checkBranchName(branch, "branch");
    await repository.run(["switch", ...(create ? ["--create"] : []), branch], { writes: true });
    return { ok: true, branch };
  }
  const path = repository.pathOf(request.path ?? "");
  if (op === "discard") await discard(repository, path);
  else await repository.runOnPaths(op === "stage" ? ["add"] : ["reset", "--quiet"], [path]);
  return { ok: true };
}

export function messageOfCommit({ message = "" }: GitOp): string {
  if (message.trim() === "") throw new Refusal("bad-request", "message is blank");
  if (message.includes("\0")) throw new Refusal("bad-request", "message holds a NUL character");
  return message;
}

export function pathsOfCommit(repository: Repository, { paths = [] }: GitOp): string[] {
  return paths.map((path, index) => repository.pathOf(path, `paths.${index}`));
}

export async function commit(repository: Repository, message: string): Promise<string> {
  // A line that starts with # is the person's own: no editor has added any.
  await repository.run(["commit", "--quiet", "--cleanup=whitespace", "--file=-"], { input: message, writes: true });
  return repository.text(["rev-parse", "HEAD"]);
}

/** Touches only what the status lists, so never an ignored file. */
async function discard(repository: Repository, under: string): Promise<void> {
  const all = entriesIn(fieldsOf(await repository.run([...STATUS, "--no-renames"])));
  const entries = all.filter(({ path }) => under === "." || `${path}/`.startsWith(`${under}/`));
  for (const { path } of entries) await requireClearWay(repository, path, under);
  const tracked: string[] = [];
  for (const { path, kind } of entries) {
    if (kind === "untracked") await unlink(onDisk(join(repository.top, path)));
    else tracked.push(path);
  }
  const source = (await repository.commitOf("HEAD")) ?? (await repository.text(["mktree"]));
  await repository.runOnPaths(["restore", `--source=${source}`, "--staged", "--worktree"], tracked);
}

/** To put a file back, git deletes whatever has taken its place, ignored files included. */
async function requireClearWay({ top }: Repository, path: string, under: string): Promise<void> {
  const refuse = (cause: string): Refusal => new Refusal("conflict", `${JSON.stringify(path)} ${cause}`);
  const place = onDisk(join(top, path));
  const stats = await lstat(place).catch(() => undefined);
  if (!stats) {
    const cause = await lstat(onDisk(join(top, under))).then(() => undefined, codeOf);
    if (cause === "ENOTDIR") throw refuse("cannot come back while a file has its directory's name");
  }
  if (!stats?.isDirectory()) return;
  if (existsSync(onDisk(join(top, path, ".git")))) throw refuse("is a repository of its own");
  const inside = await readdir(place, { recursive: true, withFileTypes: true });
  if (inside.some((entry) => !entry.isDirectory())) throw refuse("is now a directory that holds files; empty it first");
}
