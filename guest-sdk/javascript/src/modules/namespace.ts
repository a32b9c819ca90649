// This module holds the exports of a module that uses `export`, and tells importers when they change.

export type Exports = Record<string, unknown>;
type Watcher = (value: unknown) => unknown;

const namespaces = new WeakMap<object, Namespace>();

export class Namespace {
  /** While this is so, a name that is missing may yet come from an `export *`. */
  isLoading = true;
  readonly exports: Exports;
  #watchers = new Map<string, Watcher[]>();
  #nameWatchers: ((name: string) => void)[] = [];

  constructor(exports: Exports) {
    // The mark is how code that was compiled to CommonJS knows where the default export is.
    this.exports = Object.defineProperty(exports, "__esModule", { value: true, configurable: true });
    namespaces.set(exports, this);
  }

  /** A module of any other kind has none. */
  static of(exports: unknown): Namespace | undefined {
    return namespaces.get(exports as object);
  }

  has(name: string): boolean {
    return Object.hasOwn(this.exports, name);
  }

  define(name: string, get: () => unknown): void {
    Object.defineProperty(this.exports, name, { get, enumerable: true, configurable: true });
    for (const watcher of this.#nameWatchers) watcher(name);
    this.changed(name);
  }

  /** Calls `watcher` with the export's value, as soon as it has one and whenever it gets another. */
  watch(name: string, watcher: Watcher): void {
    const watchers = this.#watchers.get(name);
    if (watchers) watchers.push(watcher);
    else this.#watchers.set(name, [watcher]);
    this.#tell(name, [watcher]);
  }

  /** Calls `watcher` with each name that is exported, now or later. */
  watchNames(watcher: (name: string) => void): void {
    this.#nameWatchers.push(watcher);
    Object.keys(this.exports).forEach(watcher);
  }

  changed(name: string): void {
    const watchers = this.#watchers.get(name);
    if (watchers) this.#tell(name, watchers);
  }

  #tell(name: string, watchers: Watcher[]): void {
    if (!this.has(name)) return;
    let value;
    try {
      value = this.exports[name];
    } catch {
      // Its declaration has not run yet. The module will say when it has.
      return;
    }
    for (const watcher of watchers) watcher(value);
  }
}
