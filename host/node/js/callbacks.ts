// This module serves the library's calls to JavaScript: hooks, providers, audit, functions and output.
//
// The library's threads wait for a reply, and this thread never waits for them, so neither can deadlock the
// other. The library knows a callback only by two numbers. So it keeps no object alive, and a workspace
// whose hook refers to it can still be collected.

import { native } from "./native";

type Answer = string | Uint8Array;
/** It takes the call's JSON, and its bytes if it has any. */
export type Callback = (json: string, bytes: Buffer | null) => Answer | Promise<Answer>;

/** `setTimeout` takes a longer time for none at all. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const owners = new Map<number, WeakRef<Callbacks>>();
const collected = new FinalizationRegistry<number>((id) => owners.delete(id));
let lastId = 0;

export const bridge = new native.Bridge((ticket, owner, index, json, bytes) => {
  const callbacks = owners.get(owner)?.deref();
  if (callbacks) callbacks.serve(ticket, index, json, bytes);
  else fail(ticket, new Error("its workspace or its run has ended"));
});

/** Passes on an error's classes and its message, but never its stack. */
function fail(ticket: number, error: unknown): void {
  const classes = [];
  let message = "it threw a value that has no text";
  try {
    const isError = typeof (error as Error | null)?.message === "string";
    message = isError ? (error as Error).message : String(error);
    for (let link = isError && Object.getPrototypeOf(error); link; link = Object.getPrototypeOf(link)) {
      if (Object.getPrototypeOf(link)) classes.push(String(link.constructor.name));
    }
  } catch {
    // The caller is waiting, and must have a reply whatever was thrown.
  }
  bridge.fail(ticket, classes.length > 0 ? classes : ["Error"], message);
}

/** Applies `next` to a value or to what it promises. A plain value is not made to wait for a turn. */
export function whenSettled<T>(given: unknown, next: (value: unknown) => T): T | Promise<T> {
  return typeof (given as PromiseLike<unknown> | null)?.then === "function" ? Promise.resolve(given).then(next) : next(given);
}

/** The callbacks of one view or one run. They are served for as long as this is reachable. */
export class Callbacks {
  /** How long a callback's promise may take. Until it settles, a thread may be waiting for it. */
  patienceMs = 30_000;
  readonly #id = ++lastId;
  readonly #callbacks: Callback[] = [];
  /** The timer of each ticket whose promise has not settled. */
  readonly #waiting = new Map<number, NodeJS.Timeout>();

  /** Gives what the library calls it by. */
  add(callback: Callback): [owner: number, index: number] {
    if (this.#callbacks.length === 0) {
      owners.set(this.#id, new WeakRef(this));
      collected.register(this, this.#id);
    }
    return [this.#id, this.#callbacks.push(callback) - 1];
  }

  serve(ticket: number, index: number, json: string, bytes: Buffer | null): void {
    try {
      const answer = this.#callbacks[index](json, bytes);
      if (answer instanceof Promise) this.#await(ticket, answer);
      else bridge.reply(ticket, answer);
    } catch (error) {
      fail(ticket, error);
    }
  }

  #await(ticket: number, answer: Promise<Answer>): void {
    const giveUp = () => this.#abandon(ticket, `it did not settle in ${this.patienceMs} ms`);
    this.#waiting.set(ticket, setTimeout(giveUp, Math.min(this.patienceMs, LONGEST_TIMER_MS)).unref());
    // The library ignores a reply that comes too late.
    answer
      .then((value) => bridge.reply(ticket, value))
      .catch((error) => fail(ticket, error))
      .finally(() => this.#forget(ticket));
  }

  #forget(ticket: number): void {
    clearTimeout(this.#waiting.get(ticket));
    this.#waiting.delete(ticket);
  }

  #abandon(ticket: number, why: string): void {
    this.#forget(ticket);
    fail(ticket, new Error(why));
  }

  /** Fails the calls that wait for a promise. */
  abandonAll(why: string): void {
    for (const ticket of this.#waiting.keys()) this.#abandon(ticket, why);
  }
}
