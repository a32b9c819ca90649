// Makes a component: an interpreter, or a command with one program built in.

import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { componentize } from "componentize-qjs";
import { build } from "esbuild";
import { patch } from "./patch.js";

const USAGE = "usage: node build.js (PROGRAM | --interpreter javascript|typescript) --output FILE.wasm";
/** Bound before any script runs, so that a script's `function escape` or `const Map` is only its own. */
const BUILT_INS = "Array, Error, JSON, Map, Math, Number, Object, Promise, Set, String, Symbol, atob, btoa, escape, unescape";

/** @param {string} path */
const own = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** @param {string} entry @param {import("esbuild").BuildOptions} options */
async function bundle(entry, options) {
  const common = { entryPoints: [entry], bundle: true, target: "es2024", logLevel: /** @type {const} */ ("silent") };
  return (await build({ ...common, format: "esm", ...options, write: false })).outputFiles[0].text;
}

/** @param {"interpreter" | "command"} world @param {string} entry @param {Record<string, string>} define */
async function component(world, entry, define = {}) {
  const jsSource = await bundle(own(`src/${entry}.ts`), {
    external: ["wasi:*", "transom:*"],
    // The formatter asks whether a value is a URL, of which there are none.
    banner: { js: `const { ${BUILT_INS} } = globalThis; class URL {}` },
    minifyWhitespace: true,
    minifySyntax: true,
    define,
  });
  return patch((await componentize({ witPath: own("wit"), world, jsSource, sync: true })).component);
}

async function main() {
  const { values, positionals } = parseArgs({
    options: { interpreter: { type: "string" }, output: { type: "string", short: "o" } },
    allowPositionals: true,
  });
  const { interpreter, output } = values;
  if (!output || positionals.length !== (interpreter ? 0 : 1)) throw new Error(USAGE);
  if (interpreter === "javascript" || interpreter === "typescript") {
    return writeFileSync(output, await component("interpreter", `entries/${interpreter}`));
  }
  if (interpreter) throw new Error(USAGE);
  const program = await bundle(positionals[0], { platform: "node", external: ["transom"] });
  writeFileSync(output, await component("command", "entries/command", { PROGRAM: JSON.stringify(program) }));
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
