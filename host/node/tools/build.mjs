// Builds the package into `dist`. npm runs this before it packs the package, or installs it from a checkout.
//
// TRANSOM_NODE_LIBRARY names a library that is already built, or is `none` for a release, whose libraries
// are packages of their own. Otherwise cargo builds one for this machine.

import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, existsSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const directory = fileURLToPath(new URL("..", import.meta.url));
const dist = join(directory, "dist");

/**
 * Runs a tool, and gives what it printed. Standard output is npm's own, where it may be writing JSON.
 * @param {string} program
 * @param {string[]} args
 * @param {string} toInstall
 */
function run(program, args, toInstall) {
  // The settings of the npm that runs this, such as `--global` or `--dry-run`, are not for the one that this runs.
  const isOuter = (/** @type {string} */ name) => /^npm_config_(global|location|prefix|local_prefix|dry_run|omit)$/i.test(name);
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isOuter(name)));
  try {
    return execFileSync(program, args, { cwd: directory, env, stdio: ["ignore", "pipe", 2], encoding: "utf8", maxBuffer: Infinity });
  } catch (error) {
    const { code, stdout } = /** @type {{ code?: string, stdout?: string }} */ (error);
    console.error(code === "ENOENT" ? `Building transom from source needs ${toInstall}.` : `${stdout}${program} failed.`);
    process.exit(1);
  }
}

function buildLibrary() {
  const args = ["build", "--release", "--locked", "--package=transom-node", "--message-format=json-render-diagnostics"];
  const messages = run("cargo", args, "Rust, from rustup").trim().split("\n").map((line) => JSON.parse(line));
  return messages.findLast(({ target }) => target?.name === "transom_node").filenames[0];
}

const tsc = join(directory, "node_modules/typescript/bin/tsc");
if (!existsSync(tsc)) run("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"], "npm");
rmSync(dist, { recursive: true, force: true });
run(process.execPath, [tsc], "Node.js");
chmodSync(join(dist, "command.js"), 0o755);
for (const name of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(join(directory, "../..", name), join(dist, name));

const library = process.env.TRANSOM_NODE_LIBRARY || buildLibrary();
if (library !== "none") copyFileSync(resolve(library), join(dist, "transom.node"));
