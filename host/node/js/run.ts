// This module starts a run, and serves its calls to the embedder's functions and its output.

import { AsyncResource } from "node:async_hooks";
import { setImmediate } from "node:timers/promises";
import { Callbacks, whenSettled, type Callback } from "./callbacks";
import * as check from "./checks";
import { unwrap } from "./errors";
import type { Handle } from "./handle";
import { parse, stringify } from "./json";
import type { Cancel, Ran, Tenant } from "./native";
import type { Abortable } from "./options";

export type Language = "python" | "javascript" | "typescript";

/**
 * A function that a script may call. Its arguments are JSON values that the script chose, and Python's keyword
 * arguments come as a last object. `this.signal` aborts when the run ends.
 */
export type ScriptFunction = (this: { signal: AbortSignal }, ...args: never[]) => unknown;

export interface RunOptions extends Abortable {
  /** `python` by default. Code given as bytes is WebAssembly. */
  language?: Language | "wat";
  /** JSON values that become the script's variables. */
  inputs?: Readonly<Record<string, unknown>>;
  functions?: Readonly<Record<string, ScriptFunction>>;
  /** Gets output as it is written. The script waits for a promise that it returns. */
  onOutput?: (stream: "stdout" | "stderr", data: Uint8Array) => unknown;
  /** False to spare the work of making `value`. */
  value?: boolean;
  args?: string | Iterable<string>;
  stdin?: string | Uint8Array;
  /** These two can only lower the view's limits. */
  timeoutMs?: number;
  memory?: number;
  /** Runs with the same name share their variables. */
  repl?: string;
}

/** What came of a run. A guest that fails is a result, and one that cannot start is an error. */
export interface RunResult {
  outcome: "exited" | "timed-out" | "out-of-memory" | "trapped" | "cancelled";
  exitCode: number;
  stdout: string;
  stderr: string;
  outputTruncated: boolean;
  durationMs: number;
  /** The script's last expression. It is absent if there is none, or if it has no JSON form. */
  value?: unknown;
  /** The exact output. These two stay out of JSON and printing. */
  stdoutBytes: Uint8Array;
  stderrBytes: Uint8Array;
}

const CHECKS = {
  language: check.text,
  inputs: (name, inputs) =>
    check.entriesOf(name, inputs).map(([key, value]) => [key, stringify(value, `the input ${JSON.stringify(key)}`)]),
  functions: (name, functions) =>
    check.entriesOf(name, functions).map(([key, value]) => [key, check.callable(`the function ${key}`, value)] as const),
  onOutput: check.callable,
  value: check.flag,
  args: check.listOf(check.text),
  stdin: check.content,
  timeoutMs: check.milliseconds,
  memory: check.wholeNumber(0),
  repl: check.text,
  signal: check.signal,
} satisfies Record<keyof RunOptions, check.Check<unknown>>;

const NO_INPUT = Buffer.alloc(0);
const STARTS_PER_TURN = 8;

let starts = 0;
let turn = Promise.resolve();

/** @internal Spreads a burst of runs over turns of the event loop, since each competes with this thread once it starts. */
export function turnToStart(): Promise<void> {
  if (++starts % STARTS_PER_TURN === 0) turn = turn.then(() => setImmediate());
  return turn;
}

/** The `this` of a run's functions. Its signal is made only if one asks, since that costs more than a call. */
class FunctionContext {
  #controller: AbortController | undefined;
  #hasEnded = false;

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#hasEnded) this.#controller.abort();
    return this.#controller.signal;
  }

  end(): void {
    this.#hasEnded = true;
    this.#controller?.abort();
  }
}

function servedFunction(name: string, call: check.AnyFunction, context: FunctionContext): Callback {
  return (json) => {
    const [args, keywords] = parse(json) as [unknown[], object | null];
    const result = call.apply(context, keywords ? [...args, keywords] : args);
    return whenSettled(result, (value) => stringify(value, `the result of ${name}`));
  };
}

/** A value that is too large to hold is dropped, as one past the output limit is. */
function valueFields(json: string | undefined): object {
  try {
    return json === undefined ? {} : { value: parse(json) };
  } catch (error) {
    if (error instanceof RangeError) return { outputTruncated: true };
    throw error;
  }
}

function resultOf({ summary, value, stdout, stderr, stdoutBytes, stderrBytes }: Ran): RunResult {
  const result = { ...JSON.parse(summary), stdout, stderr, ...valueFields(value) };
  return Object.defineProperties(result, { stdoutBytes: { value: stdoutBytes }, stderrBytes: { value: stderrBytes } });
}

/** @internal */
export function run(handle: Handle, code: unknown, given: unknown): Promise<RunResult> {
  const { functions = [], onOutput, stdin = NO_INPUT, signal, ...options } = check.options(given, CHECKS);
  const program = check.content("code", code);
  const language = typeof code === "string" ? (options.language ?? "python") : "wat";

  // Callbacks run in the caller's context, so that its `AsyncLocalStorage` is theirs.
  const [callbacks, caller, context] = [new Callbacks(), new AsyncResource("transom"), new FunctionContext()];
  const add = (callback: Callback) => callbacks.add((...call) => caller.runInAsyncScope(callback, null, ...call));
  const outputFailures: unknown[] = [];
  const serveOutput: Callback = async (json, bytes) => {
    try {
      await onOutput?.(JSON.parse(json), bytes);
      return "";
    } catch (error) {
      outputFailures.push(error);
      throw error;
    }
  };
  const json = JSON.stringify({
    ...options,
    language,
    functions: functions.map(([name, call]) => [name, add(servedFunction(name, call, context))]),
    onOutput: onOutput && add(serveOutput),
  });

  const start = async (tenant: Tenant, cancel: Cancel) => {
    callbacks.patienceMs = Math.min(tenant.timeoutMs, options.timeoutMs ?? Infinity);
    await turnToStart();
    const ran = await tenant.run(json, program, stdin, cancel).finally(() => {
      callbacks.abandonAll("the run has ended");
      context.end();
    });
    if (outputFailures.length > 0) throw outputFailures[0];
    return resultOf(unwrap(ran));
  };
  return handle.use(signal, start, callbacks);
}
