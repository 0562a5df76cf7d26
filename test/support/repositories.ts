import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export function git(dir: string, ...args: string[]) {
  const identity = ["-c", "user.name=developer", "-c", "user.email=developer@example.com"];
  const env = { PATH: process.env.PATH };
  const { success, stdout, stderr } = Bun.spawnSync(["git", "-C", dir, ...identity, ...args], { env });
  if (!success) throw new Error(`git ${args.join(" ")}: ${stderr}`);
  return stdout.toString().trim();
}

/** A clone that is on `branch`, one commit ahead of the main of a bare repository beside it. */
export function cloneWithRemote(clone: string, branch: string) {
  const remote = `${clone}.git`;
  git("/", "init", "--bare", "--initial-branch=main", remote);
  git("/", "clone", remote, clone);
  git(clone, "checkout", "-B", "main");
  git(clone, "commit", "--allow-empty", "-m", "First");
  git(clone, "push", "-u", "origin", "main");
  git(clone, "checkout", "-B", branch);
  git(clone, "commit", "--allow-empty", "-m", "Second");
  return {
    clone,
    subjectOf: (name: string) => git(remote, "for-each-ref", "--format=%(subject)", `refs/heads/${name}`),
  };
}

export function writeFiles(dir: string, files: Record<string, string | Uint8Array>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
}

/** A repository on main, with the files in its one commit; or with no commit, if there are none. */
export function repositoryWith(dir: string, files?: Record<string, string>) {
  git("/", "init", "--initial-branch=main", dir);
  appendFileSync(join(dir, ".git/config"), "[user]\nname = developer\nemail = developer@example.com\n");
  if (files) commitFiles(dir, files, "First");
  return dir;
}

export function commitFiles(dir: string, files: Record<string, string>, message: string) {
  writeFiles(dir, files);
  git(dir, "add", "--all");
  git(dir, "commit", "-m", message);
}
