// This module lists the globals and the built-in modules that a script finds.

import path from "path-browserify";
import { refusal } from "../errors";
import { timerFunctions } from "../loop";
import { glob, grep, ls, outline, read } from "../search";
import { TextDecoder, TextEncoder } from "../text";
import { assert, structuredClone } from "./values";
import { Buffer } from "./buffer";
import { console } from "./console";
import { crypto } from "./crypto";
import { fs, promises } from "./fs";
import { performance, process } from "./process";
import { EventEmitter, readline } from "./streams";
import { fileURLToPath, pathToFileURL, URL, URLSearchParams } from "./url";
import { util } from "./util";
import { zlib } from "./zlib";

const NO_NETWORK = "the sandbox has no network";
const NO_PROCESSES = "the sandbox cannot start processes or threads; search with glob, grep, ls and read";

const transom = { glob, grep, ls, outline, read };

export const globals = {
  ...transom,
  ...timerFunctions,
  console,
  process,
  performance,
  Buffer,
  TextDecoder,
  TextEncoder,
  URL,
  URLSearchParams,
  structuredClone,
  global: globalThis,
  fetch: async () => refusal("fetch", NO_NETWORK)(),
  WebSocket: refusal("WebSocket", NO_NETWORK),
};

/** It can be imported, as scripts do out of habit, and says why when it is used. */
const refusing = (module: string, why: string, names: string) =>
  Object.fromEntries(names.split(" ").map((name) => [name, refusal(`${module}.${name}`, why)]));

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
  crypto,
  events: EventEmitter,
  os: { EOL: "\n", platform: () => process.platform },
  perf_hooks: { performance },
  process,
  readline,
  "readline/promises": readline,
  timers: timerFunctions,
  "timers/promises": { setTimeout: (delay: unknown, value: unknown) => new Promise((resolve) => timerFunctions.setTimeout(resolve, delay, value)) },
  tty: { isatty: () => false },
  url: { URL, URLSearchParams, fileURLToPath, pathToFileURL },
  util,
  zlib,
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

const ALL = new Map(Object.entries({ ...MODULES, ...REFUSED }));
const withoutScheme = (specifier: string) => (specifier.startsWith("node:") ? specifier.slice("node:".length) : specifier);

/** The module of that name, which must be one of ours. */
export function builtIn(specifier: string, requireFrom: (file: string) => unknown): object | undefined {
  const name = withoutScheme(specifier);
  return name === "module" ? { builtinModules: builtIn.names, createRequire: (url: unknown) => requireFrom(fileURLToPath(url)) } : ALL.get(name);
}
builtIn.has = (specifier: string) => withoutScheme(specifier) === "module" || ALL.has(withoutScheme(specifier));
builtIn.names = Object.keys(MODULES).filter((name) => !name.includes("/"));
