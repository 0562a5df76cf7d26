import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { $ } from "bun";
import { compile, type Runtime } from "./compile.ts";

const PLATFORMS = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64"];

type Lockfile = { packages: Record<string, [spec: string, registry: string, details: object, integrity: string]> };

/** Bun would fetch this itself, but not from the user's registry, and without the lockfile's checksum. */
async function fetchRuntime(platform: string): Promise<Runtime> {
  const { packages } = Bun.JSONC.parse(readFileSync("bun.lock", "utf8")) as Lockfile;
  const [spec, , , integrity] = packages[`@oven/bun-${platform.replace("arm64", "aarch64")}`] ?? [];
  if (!spec?.endsWith(`@${Bun.version}`)) throw new Error(`bun.lock has no Bun ${Bun.version} for ${platform}`);
  const dir = mkdtempSync(join(scratch, platform));
  const tarball = join(dir, (await $`npm pack ${spec} --prefer-offline --loglevel=error`.cwd(dir).text()).trim());
  if (`sha512-${Bun.SHA512.hash(readFileSync(tarball), "base64")}` !== integrity) {
    throw new Error(`${spec} does not match its checksum in bun.lock`);
  }
  await $`tar -xzf ${tarball} -C ${dir}`;
  return { target: `bun-${platform}` as Bun.Build.CompileTarget, executablePath: join(dir, "package/bin/bun") };
}

const [outDir, ...named] = process.argv.slice(2);
const unknown = named.find((platform) => !PLATFORMS.includes(platform));
if (!outDir || unknown !== undefined) {
  console.error(`Usage: scripts/release [${PLATFORMS.join("] [")}]`);
  process.exit(2);
}

const scratch = mkdtempSync(join(tmpdir(), "vogt-release-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
mkdirSync(outDir, { recursive: true });
copyFileSync("scripts/install.sh", join(outDir, "install.sh"));
const files = ["install.sh"];
for (const platform of new Set(named.length > 0 ? named : PLATFORMS)) {
  const file = `vogt-engine-${platform}`;
  const isThisMachine = platform === `${process.platform}-${process.arch}`;
  await compile(join(outDir, file), isThisMachine ? undefined : await fetchRuntime(platform));
  files.push(file);
}
const sums = files.map((file) => `${Bun.SHA256.hash(readFileSync(join(outDir, file)), "hex")}  ${file}\n`);
writeFileSync(join(outDir, "SHA256SUMS"), sums.join(""));
