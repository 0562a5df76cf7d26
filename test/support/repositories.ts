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
