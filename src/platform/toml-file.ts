import { readFileSync } from "node:fs";
import { parse, TomlError } from "smol-toml";

/** Throws the cause, with its line. */
export function readTomlFile(path: string): Record<string, unknown> {
  try {
    return parse(new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)));
  } catch (error) {
    // The rest of the parser's message quotes the file, which may hold a secret.
    throw error instanceof TomlError ? new Error(`line ${error.line}: ${error.message.split("\n")[0]}`) : error;
  }
}
