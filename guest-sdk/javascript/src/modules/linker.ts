// This module is what `import` and `export` become calls of. ../../engine/src/syntax/modules.rs writes the calls.

import path from "path-browserify";
import { pathToFileURL } from "../node/url";
import { variables } from "../repl";
import { Namespace, type Exports } from "./namespace";

export interface Module { exports: Exports }

/** One file's link to the others. In its methods, the name `null` stands for the whole of a module. */
export class Linker {
  keep = variables.keep;
  assign = variables.assign;
  #file: string;
  #module: Module;
  #isMain: boolean;
  #meta?: object;
  #own!: Namespace;
  #load: (specifier: unknown) => Exports;
  #loaded = new Map<string, Exports>();

  constructor(file: string, module: Module, isMain: boolean, load: (specifier: unknown) => Exports) {
    this.#file = file;
    this.#module = module;
    this.#isMain = isMain;
    this.#load = load;
  }

  get meta(): object {
    const filename = this.#file;
    return (this.#meta ??= { url: pathToFileURL(filename).href, filename, dirname: path.dirname(filename), main: this.#isMain });
  }

  /** A module that uses `export` calls this before all else, and only such a module has a namespace. */
  start(): void {
    this.#own = new Namespace(this.#module.exports);
  }

  load(specifier: string): Exports {
    if (!this.#loaded.has(specifier)) this.#loaded.set(specifier, this.#load(specifier));
    return this.#loaded.get(specifier) as Exports;
  }

  async import(specifier: unknown): Promise<unknown> {
    return whole(this.#load(specifier));
  }

  /** Calls `set` with the import's value, and again if it changes. */
  link(specifier: string, name: string | null, set: (value: unknown) => unknown): void {
    const exports = this.load(specifier);
    const namespace = Namespace.of(exports);
    if (name === null) set(whole(exports));
    else if (namespace && (namespace.isLoading || namespace.has(name))) namespace.watch(name, set);
    else if (!namespace && name === "default") set(exports);
    else if (!namespace && name in Object(exports)) set(exports[name]);
    else throw new SyntaxError(`${JSON.stringify(specifier)} has no export named ${JSON.stringify(name)}`);
  }

  export(name: string, get: () => unknown): void {
    this.#own.define(name, get);
  }

  /** TypeScript may pass a type on in this way, so a name that is missing is an error only for one who imports it. */
  exportFrom(specifier: string, theirs: string | null, name: string): void {
    const exports = this.load(specifier);
    const [own, from] = [this.#own, Namespace.of(exports)];
    if (theirs === null) {
      const all = whole(exports);
      return own.define(name, () => all);
    }
    if (!from) return own.define(name, () => (theirs === "default" ? exports : exports[theirs]));
    if (!from.isLoading && !from.has(theirs)) return;
    own.define(name, () => exports[theirs]);
    from.watch(theirs, () => own.changed(name));
  }

  exportAll(specifier: string): void {
    const exports = this.load(specifier);
    const [own, from] = [this.#own, Namespace.of(exports)];
    const add = (name: string) => void (name === "default" || own.has(name) || this.exportFrom(specifier, name, name));
    if (from) from.watchNames(add);
    else Object.keys(exports).forEach(add);
  }

  /** Passes on the new values of the exports in `names`, and gives back `result`. */
  changed(result: unknown, ...names: string[]): unknown {
    for (const name of names) this.#own.changed(name);
    return result;
  }

  /** The module's code has run to its end. */
  finish(): void {
    if (this.#own) this.#own.isLoading = false;
  }
}

/** What `import * as` gives. For a module that does not use `export`, the default export is the whole. */
const whole = (exports: Exports): Exports => (Namespace.of(exports) ? exports : { ...exports, default: exports });
