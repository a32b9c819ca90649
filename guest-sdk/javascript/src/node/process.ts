// This is `process`: the arguments, the standard streams, the clock and the exit status.

import { refusal } from "../errors";
import { exit, nextTick, nowMs } from "../loop";
import { readInput, write, type Output } from "../stdio";
import { EventEmitter, Readable } from "./streams";

let startedMs = 0;
let stdin: Readable | undefined;

export const performance = { now: () => nowMs() - startedMs };

const writable = (fd: Output) =>
  Object.assign(new EventEmitter(), {
    fd,
    isTTY: false,
    write(data: unknown, ...rest: unknown[]): boolean {
      if (typeof data !== "string" && !(data instanceof Uint8Array)) throw new TypeError("only a string or bytes can be written");
      write(fd, data);
      const done = rest.at(-1);
      if (typeof done === "function") nextTick(() => done());
      return true;
    },
  });

function hrtime([seconds, nanoseconds] = [0, 0]): number[] {
  const elapsed = Math.round(performance.now() * 1e6) - seconds * 1e9 - nanoseconds;
  return [Math.floor(elapsed / 1e9), elapsed % 1e9];
}

/** A message in its place would otherwise count as success. */
function checkedStatus(status: unknown): number | undefined {
  if (status === undefined || status === null) return undefined;
  if (/^-?\d+$/.test(String(status))) return Number(status);
  throw new TypeError(`an exit code must be an integer, not ${JSON.stringify(String(status))}`);
}

class Process extends EventEmitter {
  argv: string[] = [];
  #exitCode?: number;
  env: Record<string, string> = {};
  platform = "wasi";
  versions = {};
  stdout = writable(1);
  stderr = writable(2);
  cwd = () => "/";
  chdir = refusal("process.chdir", "paths are always relative to the workspace root");
  nextTick = nextTick;
  uptime = () => performance.now() / 1000;
  hrtime = Object.assign(hrtime, { bigint: () => BigInt(Math.round(performance.now() * 1e6)) });

  exit = (given?: unknown): never => {
    const status = checkedStatus(given) ?? this.#exitCode ?? 0;
    announceExit(status);
    return exit(status);
  };

  get exitCode(): number | undefined {
    return this.#exitCode;
  }

  set exitCode(status: unknown) {
    this.#exitCode = checkedStatus(status);
  }

  get stdin(): Readable {
    return (stdin ??= Object.assign(new Readable(readInput), { fd: 0, isTTY: false }));
  }
}

export const process = new Process();

/** Tells each listener once, even if it exits itself. */
export function announceExit(status: unknown): void {
  const listeners = process.listeners("exit");
  process.removeAllListeners("exit");
  for (const listener of listeners) listener(status);
}

export function resetProcess(file: string, args: string[]): void {
  startedMs = nowMs();
  stdin = process.exitCode = undefined;
  process.argv = ["transom", file, ...args];
  process.removeAllListeners();
}
