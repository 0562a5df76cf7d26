import { CommandError, Refusal } from "./platform/errors.ts";

async function main([subcommand, stateDir]: string[]): Promise<void> {
  // The host lives for weeks, so it loads nothing of the rest.
  if (subcommand === "host" && stateDir) return (await import("./pty/host/run-host.ts")).runHost(stateDir);
  await (await import("./cli/program.ts")).createProgram().parseAsync();
  process.exit();
}

main(process.argv.slice(2)).catch((error) => {
  const expected = error instanceof CommandError || error instanceof Refusal;
  console.error("vogt-engine:", expected ? error.message : error);
  process.exit(error instanceof CommandError ? error.exitCode : 1);
});
