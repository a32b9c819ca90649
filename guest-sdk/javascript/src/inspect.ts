// This is Node's own formatting, as a library. The library looks for `Atomics`, which QuickJS lacks, but only as it loads.

Object.assign(globalThis, { Atomics: {} });
// eslint-disable-next-line @typescript-eslint/no-require-imports -- an import would run before the line above
export const { format, formatWithOptions, inspect, stripVTControlCharacters } = require("node-inspect-extracted") as typeof import("node:util");
Reflect.deleteProperty(globalThis, "Atomics");

function printAs(prototype: object, print: (this: never, depth: number, options: object) => string): void {
  Object.defineProperty(prototype, inspect.custom, { value: print, writable: true, configurable: true });
}

// The library cannot see into these, and would call every iterator empty and every promise pending.
printAs(Promise.prototype, () => "Promise { <await it for its value> }");
for (const iterator of [new Map().keys(), new Set().keys()]) {
  printAs(Object.getPrototypeOf(iterator), function (this: SetIterator<unknown>, depth, options) {
    const items = Array.from(this);
    // Printing must not use the iterator up.
    const replay = items.values();
    this.next = () => replay.next();
    return `[${this[Symbol.toStringTag]}] {${inspect(items, { ...options, depth }).slice(1, -1)}}`;
  });
}
