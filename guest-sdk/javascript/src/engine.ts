// The operations that tools/engine.wat adds to QuickJS. They exist only once the snapshot is taken.

import random from "wasi:random/random@0.2.12";

const enum Operation { Prepare, Evaluate, RunJobs, Lexicals, MakeUncatchable, DropJobs }
const EVAL_FLAG_ASYNC = 0x80;

const native = performance.now as unknown as <T = void>(operation: Operation, a: unknown, b: unknown, c: number) => T;

/** Promises that were rejected with nothing to catch them, and their reasons. */
export const unhandled = new Map<unknown, unknown>();

function onRejection(promise: unknown, reason: unknown, isHandled: boolean): void {
  if (isHandled) unhandled.delete(promise);
  else unhandled.set(promise, reason);
}

/** Limits the stack, reseeds `Math.random` and starts to track rejections. */
export function prepare(): void {
  native(Operation.Prepare, onRejection, Number(random.getRandomU64()), 0);
}

/** Runs global code that may `await`. The promise holds its last value. */
export const evaluateScript = (source: string, name: string) =>
  native<Promise<{ value: unknown }>>(Operation.Evaluate, source, name, EVAL_FLAG_ASYNC);

export const evaluateExpression = <T>(source: string, name: string) => native<T>(Operation.Evaluate, source, name, 0);

/** Runs the callbacks of promises until none is left. */
export const runJobs = () => native(Operation.RunJobs, 0, 0, 0);

export const dropJobs = () => native(Operation.DropJobs, 0, 0, 0);

/** The object that holds global `const`, `let` and `class` bindings. */
export const lexicals = () => native<Record<string, unknown>>(Operation.Lexicals, 0, 0, 0);

/** Throws past every `catch` and `finally` of the script. */
export function throwUncatchable(error: Error): never {
  native(Operation.MakeUncatchable, error, 0, 0);
  throw error;
}
