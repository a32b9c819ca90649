// Copying and comparing values: `structuredClone` and `assert`.

import { inspect } from "../inspect";

export function structuredClone(value: unknown): unknown {
  const copies = new Map<unknown, unknown>();
  const copy = (value: unknown): unknown => {
    if (typeof value === "function" || typeof value === "symbol") throw new DOMException(`a ${typeof value} cannot be cloned`, "DataCloneError");
    if (typeof value !== "object" || value === null) return value;
    if (copies.has(value)) return copies.get(value);
    if (value instanceof Date) return new Date(value);
    if (value instanceof RegExp) return new RegExp(value);
    if (value instanceof Error) return Object.assign(new Error(value.message), { name: value.name });
    if (value instanceof ArrayBuffer) return value.slice(0);
    if (ArrayBuffer.isView(value)) return Uint8Array.prototype.slice.call(value);
    const made = value instanceof Map ? new Map() : value instanceof Set ? new Set() : Array.isArray(value) ? new Array(value.length) : {};
    copies.set(value, made);
    if (made instanceof Map) for (const [key, item] of value as typeof made) made.set(copy(key), copy(item));
    else if (made instanceof Set) for (const item of value as typeof made) made.add(copy(item));
    else Object.defineProperties(made, Object.getOwnPropertyDescriptors(Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copy(item)]))));
    return made;
  };
  return copy(value);
}

export function isDeepStrictEqual(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b || Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
  if (a instanceof Date) return Object.is(Number(a), Number(b));
  if ((a instanceof RegExp || a instanceof Error) && String(a) !== String(b)) return false;
  if (a instanceof Map || a instanceof Set) {
    const other = b as typeof a;
    const hasLike = ([key, item]: unknown[]) =>
      typeof key === "object" ? [...other.entries()].some((entry) => isDeepStrictEqual(entry, [key, item])) : other.has(key) && (other instanceof Set || isDeepStrictEqual(item, other.get(key)));
    return a.size === other.size && [...a.entries()].every(hasLike);
  }
  const entries = Object.entries(a);
  return entries.length === Object.keys(b).length && entries.every(([key, item]) => Object.hasOwn(b, key) && isDeepStrictEqual(item, Reflect.get(b, key)));
}

function ok(holds: unknown, message: string | Error = "the value is not truthy"): void {
  if (!holds) throw message instanceof Error ? message : Object.assign(new Error(message), { name: "AssertionError", code: "ERR_ASSERTION" });
}

const comparing = (relation: string, holds: (a: unknown, b: unknown) => boolean) => (a: unknown, b: unknown, message?: string) => {
  if (!holds(a, b)) ok(false, message ?? `expected ${inspect(a)} ${relation} ${inspect(b)}`);
};
const deepStrictEqual = comparing("to equal", isDeepStrictEqual);

export const assert = Object.assign(ok, {
  ok,
  equal: comparing("==", (a, b) => a == b),
  notEqual: comparing("!=", (a, b) => a != b),
  strictEqual: comparing("===", Object.is),
  notStrictEqual: comparing("!==", (a, b) => !Object.is(a, b)),
  deepStrictEqual,
  deepEqual: deepStrictEqual,
  fail: (message = "failed") => ok(false, message),
});
