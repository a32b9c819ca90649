// The globals and the modules that a script finds.

import { format, inspect } from "../inspect";
import path from "path-browserify";
import { refusal } from "../errors";
import { timerFunctions } from "../loop";
import { glob, grep, ls, read } from "../search";
import { TextDecoder, TextEncoder } from "../text";
import { assert, isDeepStrictEqual, structuredClone } from "./values";
import { Buffer } from "./buffer";
import { console } from "./console";
import { fs, promises } from "./fs";
import { performance, process } from "./process";
import { EventEmitter, readline } from "./streams";

const NO_NETWORK = "the sandbox has no network";
const NO_PROCESSES = "the sandbox cannot start processes or threads; search with glob, grep, ls and read";

const transom = { glob, grep, ls, read };

export const globals = {
  ...transom,
  ...timerFunctions,
  console,
  process,
  performance,
  Buffer,
  TextDecoder,
  TextEncoder,
  structuredClone,
  global: globalThis,
  fetch: async () => refusal("fetch", NO_NETWORK)(),
  WebSocket: refusal("WebSocket", NO_NETWORK),
};

/** It can be imported, as scripts do out of habit, and says why when it is used. */
const refusing = (module: string, why: string, names: string) =>
  Object.fromEntries(names.split(" ").map((name) => [name, refusal(`${module}.${name}`, why)]));

const promisify = (operation: (...args: unknown[]) => void) => (...args: unknown[]) =>
  new Promise((resolve, reject) => operation(...args, (error: unknown, value: unknown) => (error ? reject(error) : resolve(value))));

const fileURLToPath = (url: unknown) => decodeURI(String(url).replace(/^file:\/\//, ""));

const MODULES: Record<string, object> = {
  transom,
  fs,
  "fs/promises": promises,
  path,
  "path/posix": path,
  assert,
  "assert/strict": assert,
  buffer: { Buffer },
  console,
  events: EventEmitter,
  os: { EOL: "\n", platform: () => process.platform },
  perf_hooks: { performance },
  process,
  readline,
  "readline/promises": readline,
  timers: timerFunctions,
  "timers/promises": { setTimeout: (delay: unknown, value: unknown) => new Promise((resolve) => timerFunctions.setTimeout(resolve, delay, value)) },
  url: { fileURLToPath, pathToFileURL: (file: string) => ({ href: `file://${encodeURI(path.resolve(file))}` }) },
  util: { format, inspect, promisify, isDeepStrictEqual, TextDecoder, TextEncoder },
};

const REFUSED: Record<string, object> = {
  child_process: refusing("child_process", NO_PROCESSES, "exec execFile execFileSync execSync fork spawn spawnSync"),
  worker_threads: refusing("worker_threads", NO_PROCESSES, "Worker"),
  http: refusing("http", NO_NETWORK, "createServer get request"),
  https: refusing("https", NO_NETWORK, "createServer get request"),
  net: refusing("net", NO_NETWORK, "Socket connect createConnection createServer"),
  tls: refusing("tls", NO_NETWORK, "connect createServer"),
  dgram: refusing("dgram", NO_NETWORK, "createSocket"),
  dns: refusing("dns", NO_NETWORK, "lookup resolve"),
};

/** The module of that name, if it is one of ours. */
export function builtIn(specifier: string, requireFrom: (file: string) => unknown): object | undefined {
  const name = specifier.replace(/^node:/, "");
  if (name === "module") return { createRequire: (url: unknown) => requireFrom(fileURLToPath(url)) };
  return [MODULES, REFUSED].find((modules) => Object.hasOwn(modules, name))?.[name];
}
builtIn.names = Object.keys(MODULES).filter((name) => !name.includes("/"));
