import { Command } from "commander";
import { VERSION } from "../platform/build-info.ts";

/** Each command's code is imported only when it runs. */
export function createProgram(): Command {
  const program = new Command("vogt-engine")
    .description("Keeps terminals and coding agents running, and lets you answer them from a browser or phone.")
    .version(VERSION)
    .option("--config <file>", "a TOML file of settings (ENGINE_CONFIG)")
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError("Run vogt-engine --help for the commands.");

  program
    .command("serve", { isDefault: true })
    .description("run the engine (the default)")
    .option("--bind <host:port>", "where to listen (ENGINE_BIND; default 127.0.0.1:8910)")
    .option("--token <token>", "the break-glass token; ENGINE_TOKEN keeps it out of the process list")
    .action(async (_, command: Command) => (await import("./serve.ts")).serve(command.optsWithGlobals()));

  program
    .command("stop")
    .description("end the engine, every session and the PTY host")
    .action(async (_, command: Command) => (await import("./stop.ts")).stop(command.optsWithGlobals()));

  program
    .command("mcp")
    .description("serve the engine's MCP tools over stdio, for an agent")
    .action(async (_, command: Command) => (await import("./mcp.ts")).mcp(command.optsWithGlobals()));

  return program;
}
