import { basename } from "node:path";

/** The names that the image links to the executable, and the arguments that each stands for. */
export const ALIASES: ReadonlyMap<string, string[]> = new Map([
  ["vogt-entrypoint", ["serve", "--restart"]],
  ["vogt-mcp", ["mcp"]],
  ["vogt-agent-auth", ["agent-auth"]],
  ["vogt-git-askpass", ["git-askpass"]],
  ["vogt-agent-cli-install", ["agent-cli", "install"]],
]);

export function argumentsImpliedBy(argv0: string): string[] {
  return ALIASES.get(basename(argv0)) ?? [];
}
