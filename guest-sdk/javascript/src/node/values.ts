// This module copies and compares values, for `structuredClone` and `assert`.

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

/** What an object holds apart from its properties and entries. */
function essence(value: object): unknown {
  if (Array.isArray(value)) return value.length;
  if (value instanceof RegExp || value instanceof Error) return String(value);
  if (value instanceof ArrayBuffer) return new Uint8Array(value).toBase64();
  if (value instanceof DataView) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength).toBase64();
  if (value instanceof Map || value instanceof Set) return value.size;
  return [Date, Number, String, Boolean, BigInt].some((type) => value instanceof type) ? value.valueOf() : undefined;
}

export function isDeepStrictEqual(left: unknown, right: unknown): boolean {
  // A pair that is met again inside itself differs only if something else in it does.
  const underWay: object[][] = [];
  const isEqual = (a: unknown, b: unknown): boolean => {
    if (Object.is(a, b)) return true;
    if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
    if (Object.getPrototypeOf(a) !== Object.getPrototypeOf(b) || !Object.is(essence(a), essence(b))) return false;
    if (underWay.some((pair) => pair[0] === a && pair[1] === b)) return true;
    underWay.push([a, b]);
    const properties = Object.entries(a);
    const isAlike =
      properties.length === Object.keys(b).length &&
      properties.every(([key, item]) => Object.hasOwn(b, key) && isEqual(item, Reflect.get(b, key))) &&
      (!(a instanceof Map || a instanceof Set) || haveEqualEntries(a, b as typeof a));
    underWay.pop();
    return isAlike;
  };
  const haveEqualEntries = (a: Map<unknown, unknown> | Set<unknown>, b: typeof a): boolean => {
    const unpaired = [...b.entries()].filter(([key]) => typeof key === "object");
    return [...a.entries()].every(([key, item]) => {
      if (typeof key !== "object") return b.has(key) && (b instanceof Set || isEqual(item, b.get(key)));
      const at = unpaired.findIndex((entry) => isEqual([key, item], entry));
      return at >= 0 && unpaired.splice(at, 1).length > 0;
    });
  };
  return isEqual(left, right);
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
