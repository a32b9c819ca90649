// This module holds the timers, the loop that waits for them, and the ways in which a run ends.

import { engine } from "./engine";
import { Heap } from "./heap";
import { mute } from "./stdio";

const LONGEST_DELAY_MS = 2 ** 31 - 1;
const enqueue = queueMicrotask;

export const { nowMs } = engine;

const timers = new Heap<Timeout>((a, b) => Timeout.isBefore(a, b));
let scheduled = 0;
let exitStatus: number | undefined;

export class Timeout {
  #isKept = true;
  #isCleared = false;
  #due = 0;
  #order = 0;
  #fire: () => void;

  constructor(callback: unknown, delay: unknown, args: unknown[], repeats: boolean) {
    if (typeof callback !== "function") throw new TypeError("a timer's callback must be a function");
    const ms = Number(delay) > 0 && Number(delay) <= LONGEST_DELAY_MS ? Number(delay) : 0;
    this.#fire = () => {
      if (repeats) this.#schedule(ms);
      callback.apply(this, args);
    };
    this.#schedule(ms);
  }

  #schedule(ms: number): void {
    this.#due = Math.floor(nowMs()) + ms;
    this.#order = scheduled++;
    timers.push(this);
  }

  ref(): this {
    return (this.#isKept = true), this;
  }

  unref(): this {
    return (this.#isKept = false), this;
  }

  close(): void {
    this.#isCleared = true;
  }

  static isBefore(a: Timeout, b: Timeout): boolean {
    return a.#due === b.#due ? a.#order < b.#order : a.#due < b.#due;
  }

  /** Waits for the next timer and queues its callback. False when none keeps the run alive. */
  static queueNext(): boolean {
    while (timers.items.length > 0 && timers.items[0].#isCleared) timers.pop();
    if (!timers.items.some((timer) => timer.#isKept && !timer.#isCleared)) return false;
    const next = timers.pop();
    const wait = next.#due - nowMs();
    if (wait > 0) engine.sleep(wait);
    enqueue(next.#fire);
    return true;
  }
}

const clear = (timer: unknown) => void (timer instanceof Timeout && timer.close());

export const timerFunctions = {
  setTimeout: (callback: unknown, delay?: unknown, ...args: unknown[]) => new Timeout(callback, delay, args, false),
  setInterval: (callback: unknown, delay?: unknown, ...args: unknown[]) => new Timeout(callback, delay, args, true),
  setImmediate: (callback: unknown, ...args: unknown[]) => new Timeout(callback, 0, args, false),
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
};

export const nextTick = (callback: (...args: unknown[]) => void, ...args: unknown[]) => enqueue(() => callback(...args));

/** `operation` in Node's style, where the last argument is a callback that takes an error or the result. */
export const withCallback = (operation: (...args: never[]) => unknown) => (...args: never[]): void => {
  const callback = args.pop() as unknown as (...outcome: unknown[]) => void;
  if (typeof callback !== "function") throw new TypeError("the last argument must be a callback; or use the Sync form");
  try {
    nextTick(callback, null, operation(...args));
  } catch (error) {
    nextTick(callback, error);
  }
};

export function exit(status: number): never {
  exitStatus ??= status;
  mute(true);
  engine.dropJobs();
  return engine.throwUncatchable(new Error("process.exit was called"));
}

/** Runs until nothing is left to wait for. Throws what nothing caught, and a rejection that nothing handled. */
export function runLoop(): void {
  do {
    engine.runJobs();
    if (exitStatus !== undefined) return;
    engine.throwUnhandled();
  } while (Timeout.queueNext());
}

/** Forgets the run's pending work, and gives the status that it passed to `exit`, if it did. */
export function endRun(): number | undefined {
  const status = exitStatus;
  [timers.items.length, exitStatus] = [0, undefined];
  engine.dropJobs();
  mute(false);
  return status;
}
