// This module loads what `require` and `import` ask for: a built-in module, or a file of the workspace.
// Both load at once and share one cache, so a file may use either style, or both.

import path from "path-browserify";
import { compile } from "../compile";
import { engine } from "../engine";
import { failure } from "../errors";
import { builtIn } from "../node/builtins";
import { Linker, type Module } from "./linker";
import type { Exports } from "./namespace";
import { forgetManifests, readJson, resolve, type Style } from "./resolve";

/** Workspace modules by path. A run starts with none, so that it sees the files as they are now. */
const loaded = new Map<string, Module>();
export const main: Module = { exports: {} };

export function resetModules(): void {
  loaded.clear();
  forgetManifests();
  main.exports = {};
}

function execute(file: string, module: Module): void {
  if (file.endsWith(".json")) return void (module.exports = readJson(file) as Exports);
  if (file.endsWith(".node")) throw failure("unsupported", `${file.slice(1)} is a native addon, which cannot run in the sandbox`);
  const code = compile(engine.read(file, undefined), file.slice(1), { role: "module", isTypeScript: /\.[cm]?ts$/.test(file) });
  const linker = linkerOf(file, module);
  code(linker, module, module.exports, requireFrom(file), file, path.dirname(file)).call(module.exports);
  linker.finish();
}

function load(specifier: unknown, directory: string, style: Style): Exports {
  const file = resolve(String(specifier), directory, style);
  if (!file.startsWith("/")) return builtIn(file, requireFrom) as Exports;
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

export function requireFrom(file: string): (specifier: unknown) => Exports {
  const directory = file.endsWith("/") ? path.resolve(file) : path.dirname(file);
  const require = (specifier: unknown) => load(specifier, directory, "require");
  require.main = main;
  require.resolve = (specifier: unknown) => resolve(String(specifier), directory, "require");
  return require;
}

export const linkerOf = (file: string, module: Module) =>
  new Linker(file, module, module === main, (specifier) => load(specifier, path.dirname(file), "import"));
