// This module finds and loads the native library, and declares what the Rust in `src` exports.
//
// A build from source keeps the library beside this file. A release has one package for each platform,
// which npm chooses among the optional dependencies.

import { existsSync } from "node:fs";
import { join } from "node:path";

/** What a promise of the library gives in place of its result. It is JSON. */
export interface Failed {
  failure: string;
}
export type Outcome<T> = Promise<T | Failed>;

/** Stops the calls that were given it. */
export interface Cancel {
  cancel(): void;
}

/** Hears of each call that the library makes to JavaScript. `ticket` is for the reply. */
export type Listener = (ticket: number, owner: number, index: number, text: string, bytes: Buffer | null) => void;

export interface Bridge {
  reply(ticket: number, answer: string | Uint8Array): void;
  fail(ticket: number, classes: string[], message: string): void;
}

export interface Ran {
  /** The JSON of the fields that are not here. */
  summary: string;
  value?: string;
  stdout: string;
  stderr: string;
  stdoutBytes: Buffer;
  stderrBytes: Buffer;
}

/** A path with its content, or with none to remove it. */
export interface File {
  path: string;
  content?: Buffer;
}

/** A workspace or a narrowing of it. Each `options` and `fields` is JSON. */
export interface Tenant {
  readonly timeoutMs: number;
  narrow(options: string, cancel: Cancel): Outcome<Tenant>;
  query(op: string, fields: string, cancel: Cancel): Outcome<(string | Buffer)[]>;
  readBytes(options: string, cancel: Cancel): Outcome<Buffer>;
  run(options: string, code: Buffer, stdin: Buffer, cancel: Cancel): Outcome<Ran>;
  callTool(name: string, fields: string, repl: boolean, cancel: Cancel): Outcome<string>;
  update(mount: string, files: File[]): Outcome<void>;
  changed(mount: string, paths: string[]): Outcome<void>;
  refresh(): Outcome<void>;
  status(): Outcome<string>;
  endRepl(name: string): Outcome<boolean>;
  close(): Outcome<void>;
}

interface Library {
  Bridge: new (listener: Listener) => Bridge;
  Cancel: new () => Cancel;
  /** `files` has the files of each mount, in order. */
  open(bridge: Bridge, options: string, files: File[][], compiler: string[]): Outcome<Tenant>;
  toolSchemas(names: string[] | undefined, strict: boolean, repl: boolean): string | Failed;
  stubs(language: string): string | null;
  command(args: string[], compiler: string[]): number;
  serveAsCompiler(): void;
}

const FILE = "transom.node";

/** Both packages may be installed, since not every package manager reads `libc`. */
function platforms(): string[] {
  const system = `${process.platform}-${process.arch}`;
  return process.platform === "linux" ? [`${system}-gnu`, `${system}-musl`] : [system];
}

function load(): Library {
  const own = join(__dirname, FILE);
  const candidates = existsSync(own) ? [own] : platforms().map((platform) => `transom-${platform}/${FILE}`);
  const causes = [];
  for (const candidate of candidates) {
    try {
      // eslint-disable-next-line @typescript-eslint/no-require-imports -- Only `require` loads an addon.
      return require(candidate);
    } catch (error) {
      causes.push(`\n  ${(error as Error).message.split("\n")[0]}`);
    }
  }
  throw new Error(
    `transom has no native library for ${process.platform} on ${process.arch}. It runs on Linux and macOS, ` +
      `on x64 and arm64, and must be installed with its optional dependencies.${causes.join("")}`,
  );
}

export const native = load();

/** The command line of the child process that compiles guests. */
export const COMPILER = [process.execPath, join(__dirname, "compiler.js")];
