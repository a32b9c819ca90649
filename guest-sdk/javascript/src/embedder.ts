// This module gives a script what its embedder sent, as globals, and sends its value back.

import { engine } from "./engine";

/** A script may replace it. */
const { parse } = JSON;
/** The fewest digits of an integer that a number may not hold exactly. */
const LONG_INTEGER = /\d{16}/;
const INTEGER = /^-?\d+$/;
const BUILT_IN_ERRORS = new Map<string, ErrorConstructor>(Object.entries({ EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError }));

/** Each takes away one of the last run's functions. */
let removals: (() => void)[] = [];

/** A repl's kept variable has a setter, through which earlier scripts' functions see the new value. */
function setGlobal(name: string, value: unknown): void {
  if (Object.getOwnPropertyDescriptor(globalThis, name)?.set) Reflect.set(globalThis, name, value);
  else Reflect.defineProperty(globalThis, name, { value, writable: true, configurable: true });
}

/** An integer that is too large for a number becomes a BigInt. */
function exactly(_key: string, value: unknown, context?: { source?: string }): unknown {
  const source = typeof value === "number" && !Number.isSafeInteger(value) ? context?.source : undefined;
  return source !== undefined && INTEGER.test(source) ? BigInt(source) : value;
}

const fromJson = (text: string): unknown => (LONG_INTEGER.test(text) ? parse(text, exactly) : parse(text));

function addFunction(name: string): void {
  const call = (...given: unknown[]) => fromJson(engine.callFunction(name, given));
  Object.defineProperty(call, "name", { value: name });
  const shadowed = Object.hasOwn(globalThis, name) && { value: Reflect.get(globalThis, name) as unknown };
  setGlobal(name, call);
  removals.push(() => {
    if (Reflect.get(globalThis, name) !== call) return;
    if (shadowed) setGlobal(name, shadowed.value);
    else Reflect.deleteProperty(globalThis, name);
  });
}

/** Makes globals of the run's inputs and functions, and gives their names, and the limit on its value if one is wanted. */
export function bindGlobals(): { names: string[]; valueLimit?: number } {
  removals.forEach((remove) => remove());
  removals = [];
  const { inputs, functions, valueLimit } = engine.runContext();
  for (const [name, json] of inputs) setGlobal(name, fromJson(json));
  functions.forEach(addFunction);
  return { names: [...inputs.map(([name]) => name), ...functions], valueLimit };
}

export function giveValue(value: unknown, limit: number): void {
  try {
    engine.setValue(value, limit);
  } catch {
    // A value whose getter or `toJSON` throws has no JSON form, which is no error.
  }
}

/** A function's exception, as an error of the nearest built-in class that has its own class's name. */
export function raised(classes: string[], message: string): Error {
  const Base = classes.map((name) => BUILT_IN_ERRORS.get(name)).find(Boolean) ?? Error;
  const error = new Base(message);
  if (classes.length > 0) Object.defineProperty(error, "name", { value: classes[0], writable: true, configurable: true });
  return error;
}
