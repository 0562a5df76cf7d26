import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Refusal } from "../platform/errors.ts";
import { isInside } from "../platform/workspace.ts";
import type { Session } from "../sessions/session.ts";
import { fieldsOf } from "./git.ts";
import type { WorktreeRemoval, WorktreeRemoved } from "./model.ts";
import { originOf } from "./origin.ts";
import { Repository } from "./repository.ts";
import { STATUS } from "./status.ts";

export const CONTAINER_SUFFIX = ".worktrees";

/** Loses no change and no commit, unless `told` names that kind. Ignored files go with the worktree. */
export async function removeWorktree(
  worktree: Repository,
  sessions: Session[],
  told: Omit<WorktreeRemoval, "repo">,
): Promise<WorktreeRemoved> {
  if (!(await worktree.isLinked())) throw new Refusal("bad-request", "this is a main checkout, not a linked worktree");
  const user = sessions.find(({ record }) => record.exitCode === null && isInside(worktree.top, record.cwd));
  if (user) throw new Refusal("conflict", `the session ${JSON.stringify(user.record.name)} uses it; stop that first`);
  if (!told.discard_changes) {
    const changed = fieldsOf(await worktree.run([...STATUS, "--no-renames", "--ignore-submodules=none"])).length;
    if (changed > 0) throw new Refusal("conflict", `it has uncommitted changes (${changed}); commit or discard them`);
    const inner = await worktreeInside(worktree);
    if (inner) throw new Refusal("conflict", `it holds another worktree, ${JSON.stringify(inner)}; remove that first`);
  }

  const branch = await worktree.branch();
  const others = [...(branch ? [`--exclude=${branch}`] : []), "--branches", "--remotes", "--tags"];
  const head = await worktree.commitOf("HEAD");
  const unmerged = head ? Number(await worktree.text(["rev-list", "--count", head, "--not", ...others, "--"])) : 0;
  const keepsCommits = unmerged > 0 && !told.discard_commits;
  if (keepsCommits && !branch) throw new Refusal("conflict", `it has commits on no branch (${unmerged})`);
  const isOurs = head && branch && branch === (await originOf(worktree))?.branch;

  const common = await worktree.text(["rev-parse", "--path-format=absolute", "--git-common-dir"]);
  const shared = new Repository(worktree.git, common);
  await shared.run(["worktree", "remove", ...(told.discard_changes ? ["--force"] : []), worktree.top], {
    writes: true,
  });
  await removeIfUnused(dirname(worktree.top));
  if (!isOurs || keepsCommits) return { ok: true, kept_branch: (head && branch) ?? null };
  await shared.run(["branch", "-D", branch], { writes: true });
  return { ok: true, kept_branch: null };
}

/** Agents make their own in an ignored directory, where neither the status nor git's removal looks. */
async function worktreeInside(outer: Repository): Promise<string | undefined> {
  const below = (await outer.text(["worktree", "list", "--porcelain"])).split(`\nworktree ${outer.top}/`).slice(1);
  return below.map((entry) => entry.replace(/\nHEAD .*/s, "")).find((path) => existsSync(join(outer.top, path)));
}

/** The directory that the engine made for a repository's worktrees goes with the last of them. */
export async function removeIfUnused(container: string): Promise<void> {
  if (!container.endsWith(CONTAINER_SUFFIX)) return;
  if ((await readdir(container)).every((name) => name === ".gitignore")) await rm(container, { recursive: true });
}
