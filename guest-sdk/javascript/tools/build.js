// This tool makes a component: an interpreter, or a command with one program built in. It bundles the
// runtime in ../src, has the engine evaluate the bundle, and takes a snapshot of the result.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import { snapshot } from "./snapshot.js";

const USAGE = "usage: node build.js (PROGRAM | --interpreter javascript|typescript) --output FILE.wasm";
/** Bound before any script runs, so that what a repl keeps as `escape` or `Map` is only its own. */
const BUILT_INS = "Array, Error, JSON, Map, Math, Number, Object, Promise, Reflect, Set, String, Symbol";

/** @param {string} path */
const own = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** @param {string} entry @param {import("esbuild").BuildOptions} options */
async function bundle(entry, options) {
  const common = { entryPoints: [entry], bundle: true, target: "es2024", logLevel: /** @type {const} */ ("silent") };
  return (await build({ ...common, format: "esm", ...options, write: false })).outputFiles[0].text;
}

/** @param {string | undefined} program @param {boolean} isTypeScript */
const runtime = (program, isTypeScript) =>
  bundle(own("src/main.ts"), {
    // The formatter asks whether a value is a URL. Ours prints itself, so to the formatter none is.
    banner: { js: `(() => { const { ${BUILT_INS} } = globalThis; class URL {}` },
    footer: { js: "})();" },
    minifyWhitespace: true,
    minifySyntax: true,
    define: { PROGRAM: JSON.stringify(program) ?? "undefined", IS_TYPESCRIPT: String(isTypeScript) },
  });

/** The engine's core module. Unless it is supplied, the checkout's build script makes it, or finds it up to date. */
function engine() {
  if (process.env.TRANSOM_JAVASCRIPT_ENGINE) return process.env.TRANSOM_JAVASCRIPT_ENGINE;
  const options = { cwd: own("../.."), env: { ...process.env, TRANSOM_JAVASCRIPT_WASM: "" } };
  const cargo = (/** @type {string} */ words) => execFileSync("cargo", words.split(" "), { ...options, stdio: ["ignore", "pipe", "inherit"] });
  cargo("check --quiet --locked --package transom --no-default-features --features javascript");
  const { target_directory: target, build_directory: built } = JSON.parse(cargo("metadata --no-deps --format-version 1").toString());
  return join(built ?? target, "interpreters/javascript-guest/module.wasm");
}

async function main() {
  const { values, positionals } = parseArgs({
    options: { interpreter: { type: "string" }, output: { type: "string", short: "o" } },
    allowPositionals: true,
  });
  const { interpreter, output } = values;
  if (!output || positionals.length !== (interpreter ? 0 : 1)) throw new Error(USAGE);
  if (interpreter && interpreter !== "javascript" && interpreter !== "typescript") throw new Error(USAGE);
  const program = interpreter ? undefined : await bundle(positionals[0], { platform: "node", external: ["transom"] });
  snapshot(engine(), await runtime(program, interpreter === "typescript"), output);
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
