// `require` and `import`: the built-in modules, and files of the workspace.

import path from "path-browserify";
import { evaluateExpression } from "./engine";
import { failure, sources } from "./errors";
import { builtIn } from "./node/builtins";
import { fs } from "./node/fs";
import { read } from "./search";
import { LINKER, linked } from "./syntax";

const SUFFIXES = ["", ".js", ".mjs", ".cjs", ".json", ".ts", "/index.js", "/index.ts"];

type Exports = Record<string, unknown>;
interface Module { exports: Exports }

/** Strips types. `name` is for errors. */
export type Strip = (source: string, name: string) => string;
let strip: Strip | undefined;

/** Workspace modules by path. A run starts with none, so that it sees the files as they are now. */
const loaded = new Map<string, Module>();
/** The exports of modules that use `export`. For any other, the default export is the whole. */
const namespaces = new WeakSet<Exports>();
export const main: Module = { exports: {} };

export function resetModules(stripper?: Strip): void {
  strip = stripper;
  loaded.clear();
  main.exports = {};
}

function resolve(specifier: string, directory: string): string {
  const refuse = (why: string) => failure("not-found", `Cannot find module ${JSON.stringify(specifier)}: ${why}`, { code: "MODULE_NOT_FOUND" });
  if (!/^(?:\.\.?(?:\/|$)|\/)/.test(specifier)) {
    throw refuse(`there are no packages here, only files by their relative paths and ${builtIn.names.join(", ")}`);
  }
  const base = specifier.startsWith("/") ? specifier : `${directory}/${specifier}`;
  const candidates = [...SUFFIXES.map((suffix) => base + suffix), base.replace(/\.js$/, ".ts")];
  const found = candidates.find((candidate) => fs.statSync(candidate, { throwIfNoEntry: false })?.isFile());
  if (!found) throw refuse(`the workspace has no such file, seen from ${directory}`);
  return path.normalize(found);
}

function execute(file: string, module: Module): void {
  const name = file.slice(1);
  let source = read(file);
  if (file.endsWith(".json")) return void (module.exports = JSON.parse(source));
  sources.set(name, source);
  if (/\.[cm]?ts$/.test(file)) {
    if (!strip) throw failure("unsupported", `${name} is TypeScript, so the script that imports it must be too`);
    source = strip(source, name);
  }
  const scope = moduleScope(file, module);
  // The inner function lets the module declare these names itself.
  const wrapper = `(function (${Object.keys(scope)}) { return function () { ${linked(source, name).replace(/^#!/, "//")}\n} })`;
  evaluateExpression<(...scope: unknown[]) => () => void>(wrapper, name)(...Object.values(scope)).call(module.exports);
}

function load(specifier: unknown, directory: string): Exports {
  const known = builtIn(String(specifier), (file) => moduleScope(file, main).require);
  if (known) return known as Exports;
  const file = resolve(String(specifier), directory);
  let module = loaded.get(file);
  if (!module) {
    loaded.set(file, (module = { exports: {} }));
    try {
      execute(file, module);
    } catch (error) {
      loaded.delete(file);
      throw error;
    }
  }
  return module.exports;
}

/** The names that the code of `file` has of its own. */
export function moduleScope(file: string, module: Module) {
  const directory = path.dirname(file);
  const require = Object.assign((specifier: unknown) => load(specifier, directory), { main });
  const linker = {
    meta: { url: `file://${encodeURI(file)}`, filename: file, dirname: directory, main: module === main },
    /** One export, or all of them. */
    binding(specifier: unknown, name?: string): unknown {
      const exports = require(specifier);
      const isNamespace = namespaces.has(exports);
      if (name === undefined) return isNamespace ? exports : { ...exports, default: exports };
      if (name === "default" && !isNamespace) return exports;
      if (!(name in exports)) throw new SyntaxError(`${JSON.stringify(specifier)} has no export named ${JSON.stringify(name)}`);
      return exports[name];
    },
    import: async (specifier: unknown): Promise<unknown> => linker.binding(specifier),
    export(name: string, get: () => unknown): void {
      namespaces.add(Object.defineProperty(module.exports, name, { get, enumerable: true, configurable: true }));
    },
    exportAll(from: Exports): void {
      for (const name in from) if (name !== "default" && !Object.hasOwn(module.exports, name)) linker.export(name, () => from[name]);
    },
  };
  return { module, exports: module.exports, require, __filename: file, __dirname: directory, [LINKER]: linker };
}
