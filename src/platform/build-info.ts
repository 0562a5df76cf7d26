import { join } from "node:path";
import { version } from "../../package.json";

// scripts/build defines these two; from source they are absent.
declare const BUILD_SOURCE_REF: string | undefined;
declare const BUILD_SOURCE_SHA: string | undefined;

export const VERSION: string = version;
export const SOURCE_REF: string = typeof BUILD_SOURCE_REF === "string" ? BUILD_SOURCE_REF : "unknown";
export const SOURCE_SHA: string = typeof BUILD_SOURCE_SHA === "string" ? BUILD_SOURCE_SHA : "unknown";

const projectRoot = join(import.meta.dir, "../..");

export const WEB_DIR: string = Bun.isStandaloneExecutable
  ? join(import.meta.dir, "web")
  : join(projectRoot, "dist/web");
export const MIGRATIONS_DIR: string = join(Bun.isStandaloneExecutable ? import.meta.dir : projectRoot, "migrations");

/** The command line that runs this program again, with other arguments. */
export function selfCommand(...args: string[]): string[] {
  if (Bun.isStandaloneExecutable) return [process.execPath, ...args];
  return [process.execPath, `--config=${join(projectRoot, "bunfig.toml")}`, join(projectRoot, "src/main.ts"), ...args];
}
