import { unlink } from "node:fs/promises";
import { join } from "node:path";
import { Refusal } from "../platform/errors.ts";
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
  const nested = entries.find(({ path }) => path.endsWith("/"));
  if (nested) throw new Refusal("conflict", `${JSON.stringify(nested.path)} is a repository of its own`);
  const tracked: string[] = [];
  for (const { path, kind } of entries) {
    if (kind === "untracked") await unlink(onDisk(join(repository.top, path)));
    else tracked.push(path);
  }
  const source = (await repository.commitOf("HEAD")) ?? (await repository.text(["mktree"]));
  await repository.runOnPaths(["restore", `--source=${source}`, "--staged", "--worktree"], tracked);
}
