// This module checks what a caller passed, so that a slip is an error and never a wider view.

import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";

/** Names what was passed, for an error. */
function described(value: unknown): string {
  if (value === null || value === undefined || typeof value === "number") return String(value);
  return typeof value === "object" ? `an instance of ${value.constructor?.name ?? "Object"}` : `a ${typeof value}`;
}

export function mistyped(name: string, wanted: string, value: unknown): TypeError {
  return new TypeError(`${name} must be ${wanted}, not ${described(value)}`);
}

/** It goes by the prototype's own prototype, so that an object of another realm counts. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Of a plain object or a Map. */
export function entriesOf(name: string, value: unknown): [string, unknown][] {
  if (isPlainObject(value)) return Object.entries(value);
  if (value instanceof Map) return Array.from(value, ([key, item]) => [text(`a key of ${name}`, key), item]);
  throw mistyped(name, "a plain object or a Map", value);
}

export type Check<T> = (name: string, value: unknown) => T;

export const text: Check<string> = (name, value) => {
  if (typeof value !== "string") throw mistyped(name, "a string", value);
  if (!value.isWellFormed()) throw new TypeError(`${name} holds a lone surrogate, so it is not text`);
  return value;
};

export const flag: Check<boolean> = (name, value) => {
  if (typeof value !== "boolean") throw mistyped(name, "true or false", value);
  return value;
};

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): Check<number> {
  return (name, value) => {
    if (typeof value !== "number") throw mistyped(name, "a number", value);
    if (Number.isInteger(value) && value >= least && value <= most) return value;
    throw new RangeError(`${name} must be a whole number from ${least} to ${most}, not ${value}`);
  };
}

/** A fraction, as is left of a deadline, is rounded up. */
export const milliseconds: Check<number> = (name, value) =>
  wholeNumber(1)(name, typeof value === "number" ? Math.ceil(value) : value);

/** A copy, so that the caller may go on using its own. */
export const content: Check<Buffer> = (name, value) => {
  if (typeof value === "string") return Buffer.from(text(name, value));
  if (!ArrayBuffer.isView(value)) throw mistyped(name, "a string or a Uint8Array", value);
  return Buffer.from(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
};

/** A path that names something, so that an unset variable cannot stand for the whole directory. */
export const path: Check<string> = (name, value) => {
  const given = text(name, value instanceof URL ? fileURLToPath(value) : value);
  if (given === "") throw new TypeError(`${name} must not be empty`);
  return given;
};

/** It is made absolute now, since it is opened later. `path.resolve` would take `..` back across a symlink. */
export const hostPath: Check<string> = (name, value) => {
  const given = path(name, value);
  return isAbsolute(given) ? given : `${process.cwd()}/${given}`;
};

export type AnyFunction = (...args: unknown[]) => unknown;

export const callable: Check<AnyFunction> = (name, value) => {
  if (typeof value !== "function") throw mistyped(name, "a function", value);
  return value as AnyFunction;
};

export const signal: Check<AbortSignal> = (name, value) => {
  if (typeof (value as AbortSignal | null)?.throwIfAborted !== "function") throw mistyped(name, "an AbortSignal", value);
  return value as AbortSignal;
};

/** One string is one item. Taken as its characters, it would hide nothing that was meant. */
export function listOf<T>(check: Check<T>): Check<T[]> {
  return (name, value) => {
    const isList = typeof value === "object" && value !== null && Symbol.iterator in value;
    return Array.from(isList ? (value as Iterable<unknown>) : [value], (item) => check(name, item));
  };
}

export type Checked<Checks> = { [Name in keyof Checks]?: Checks[Name] extends Check<infer T> ? T : never };

/** The options that are set, each as its check gives it. An unknown one is an error. */
export function options<Checks extends Record<string, Check<unknown>>>(given: unknown, checks: Checks): Checked<Checks> {
  if (given === undefined) return {};
  if (!isPlainObject(given)) throw mistyped("options", "a plain object", given);
  const checked: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(given)) {
    if (!Object.hasOwn(checks, name)) {
      throw new TypeError(`there is no option ${JSON.stringify(name)}; use ${Object.keys(checks).join(", ")}`);
    }
    if (value !== undefined) checked[name] = checks[name](name, value);
  }
  return checked as Checked<Checks>;
}
