import { readdir, rm } from "node:fs/promises";
import { dirname } from "node:path";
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
  }

  const branch = await worktree.branch();
  const others = [...(branch ? [`--exclude=${branch}`] : []), "--branches", "--remotes", "--tags"];
  const unmerged = Number(await worktree.text(["rev-list", "--count", "HEAD", "--not", ...others, "--"]));
  const keepsCommits = unmerged > 0 && !told.discard_commits;
  if (keepsCommits && !branch) throw new Refusal("conflict", `it has commits on no branch (${unmerged})`);
  const isOurs = branch !== undefined && branch === (await originOf(worktree))?.branch;

  const common = await worktree.text(["rev-parse", "--path-format=absolute", "--git-common-dir"]);
  const shared = new Repository(worktree.git, common);
  await shared.run(["worktree", "remove", ...(told.discard_changes ? ["--force"] : []), worktree.top], {
    writes: true,
  });
  await removeIfUnused(dirname(worktree.top));
  if (!isOurs || keepsCommits) return { ok: true, kept_branch: branch ?? null };
  await shared.run(["branch", "-D", branch], { writes: true });
  return { ok: true, kept_branch: null };
}

/** The directory that the engine made for a repository's worktrees goes with the last of them. */
export async function removeIfUnused(container: string): Promise<void> {
  if (!container.endsWith(CONTAINER_SUFFIX)) return;
  if ((await readdir(container)).every((name) => name === ".gitignore")) await rm(container, { recursive: true });
}
