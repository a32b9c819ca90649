// This module finds the file that a specifier names, by Node's rules for paths, packages and `package.json`.
// It is more lenient than Node in two ways: an `import` may leave out a suffix, and TypeScript is tried too.

import path from "path-browserify";
import { exports as fromExports, imports as fromImports, type Package } from "resolve.exports";
import { engine } from "../engine";
import { failure } from "../errors";
import { builtIn } from "../node/builtins";
import { fromRoot } from "../node/files";
import { realpath } from "../node/fs";
import { fileURLToPath } from "../node/url";

const SUFFIXES = ["", ".js", ".mjs", ".cjs", ".json", ".ts"];
const INDEXES = ["index.js", "index.json", "index.ts"];
const PATH = /^(?:\.\.?(?:\/|$)|\/)/;
const PACKAGE_NAME = /^(?:@[^/]+\/)?[^/]*/;

/** How a module is asked for, which a package may answer with different files. */
export type Style = "import" | "require";

/** The `package.json` of each directory that has been looked at in this run. */
const manifests = new Map<string, Package | undefined>();

export function forgetManifests(): void {
  manifests.clear();
}

/** The engine is asked directly, since most candidates are absent and Node's error takes long to make. */
function typeOf(file: string): string | undefined {
  try {
    return engine.stat(fromRoot(file), true).type;
  } catch {
    return undefined;
  }
}

const isFile = (file: string) => typeOf(file) === "regular-file";

export function readJson(file: string): unknown {
  try {
    return JSON.parse(engine.read(file, undefined));
  } catch (error) {
    throw error instanceof SyntaxError ? new SyntaxError(`${file.slice(1)}: ${error.message}`) : error;
  }
}

function manifest(directory: string): Package | undefined {
  if (!manifests.has(directory)) {
    const file = `${directory}/package.json`;
    manifests.set(directory, isFile(file) ? (readJson(file) as Package) : undefined);
  }
  return manifests.get(directory);
}

/** `directory` and each one above it. */
const upward = (directory: string): string[] => (directory === "/" ? ["/"] : [directory, ...upward(path.dirname(directory))]);

/** TypeScript imports `a.ts` as `a.js`. */
const asFile = (base: string) => [...SUFFIXES.map((suffix) => base + suffix), base.replace(/\.([cm]?)js$/, ".$1ts")].find(isFile);
const asIndex = (directory: string) => INDEXES.map((index) => `${directory}/${index}`).find(isFile);

function asDirectory(directory: string): string | undefined {
  const main = manifest(directory)?.main;
  return (typeof main === "string" ? (asFile(`${directory}/${main}`) ?? asIndex(`${directory}/${main}`)) : undefined) ?? asIndex(directory);
}

const asPath = (base: string) => asFile(base) ?? asDirectory(base);

/** What a package's `exports` or `imports` gives for `entry`. Either kind of file can be loaded in either style. */
function targets(lookUp: typeof fromImports | typeof fromExports, of: Package, entry: string, style: Style): string[] {
  try {
    return lookUp(of, entry, { require: style === "require" }) ?? [];
  } catch {
    return lookUp(of, entry, { require: style !== "require" }) ?? [];
  }
}

class Search {
  constructor(readonly specifier: string, readonly style: Style) {}

  refuse(why: string): never {
    throw failure("not-found", `Cannot find module ${JSON.stringify(this.specifier)}: ${why}`, { code: "MODULE_NOT_FOUND" });
  }

  find(specifier: string, directory: string): string {
    if (specifier.startsWith("#")) return this.findPrivate(specifier, directory);
    if (!PATH.test(specifier)) return this.findPackage(specifier, directory);
    const found = asPath(specifier.startsWith("/") ? specifier : `${directory}/${specifier}`);
    return found ?? this.refuse(`the workspace has no such file, seen from ${directory}`);
  }

  mapped(field: "exports" | "imports", root: string, entry: string): string[] {
    const of = manifest(root) as Package;
    try {
      return targets(field === "exports" ? fromExports : fromImports, of, entry, this.style);
    } catch {
      return this.refuse(`${JSON.stringify(entry)} is not among the "${field}" of ${path.join(root, "package.json")}`);
    }
  }

  /** A name such as `#util`, which the nearest `package.json` defines. */
  findPrivate(specifier: string, directory: string): string {
    const root = upward(directory).find(manifest);
    const [target] = root ? this.mapped("imports", root, specifier) : [];
    if (!root || !target || target.startsWith("#")) return this.refuse(`no package.json at or above ${directory} defines it`);
    return builtIn.has(target) ? target : this.find(target, root);
  }

  findPackage(specifier: string, directory: string): string {
    if (specifier.startsWith("node:")) return this.refuse(`the built-in modules are ${builtIn.names.join(", ")}`);
    const [name] = PACKAGE_NAME.exec(specifier) as RegExpExecArray;
    const entry = `.${specifier.slice(name.length)}`;
    const stores = upward(directory).map((above) => path.join(above, "node_modules"));

    // A package may import itself by name.
    const own = upward(directory).find(manifest);
    if (own && manifest(own)?.name === name && manifest(own)?.exports) return this.findInPackage(own, entry);
    for (const store of stores) {
      // A package finds its own dependencies from its real place, which is how pnpm's links work.
      if (typeOf(`${store}/${name}`) === "directory") return this.findInPackage(realpath(`${store}/${name}`), entry);
      const file = asFile(`${store}/${specifier}`);
      if (file) return file;
    }
    const builtIns = builtIn.names.join(", ");
    if (stores.some(typeOf)) return this.refuse(`it is in no node_modules at or above ${directory}, and the built-in modules are ${builtIns}`);
    return this.refuse(`there are no packages here, only files by their relative paths and ${builtIns}`);
  }

  findInPackage(root: string, entry: string): string {
    const found = manifest(root)?.exports
      ? this.mapped("exports", root, entry).map((target) => `${root}/${target}`).find(isFile)
      : entry === "." ? asDirectory(root) : asPath(`${root}/${entry}`);
    return found ?? this.refuse(`the package at ${root} has no such file`);
  }
}

/** The absolute path of the file that `specifier` names in `directory`, or the name of a built-in module. */
export function resolve(specifier: string, directory: string, style: Style): string {
  if (builtIn.has(specifier)) return specifier;
  const wanted = specifier.startsWith("file:") ? fileURLToPath(specifier) : specifier;
  return path.normalize(new Search(specifier, style).find(wanted, directory));
}
