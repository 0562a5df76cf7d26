import { renameSync } from "node:fs";
import { $ } from "bun";

const OUTFILE = "dist/vogt-engine";

async function git(...args: string[]): Promise<string> {
  return (await $`git ${args}`.quiet().nothrow().text()).trim() || "unknown";
}

// Built aside and renamed, so that a running engine's binary is never written to.
const draft = `${OUTFILE}.${process.pid}`;
await Bun.build({
  entrypoints: ["src/main.ts"],
  format: "esm",
  splitting: true,
  bytecode: true,
  define: {
    BUILD_SOURCE_REF: JSON.stringify(await git("rev-parse", "--abbrev-ref", "HEAD")),
    BUILD_SOURCE_SHA: JSON.stringify(await git("rev-parse", "HEAD")),
  },
  compile: { outfile: draft, assets: ["dist/web", "migrations"], autoloadDotenv: false, autoloadBunfig: false },
});
renameSync(draft, OUTFILE);
console.log(`Built ${OUTFILE}`);
