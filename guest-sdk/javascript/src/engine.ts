// This module declares the native functions of ../engine, where each one is documented. Those that
// reach the host exist only once the snapshot is taken, so no module may call them as it loads.

import type { Entry, Skip } from "../transom";

/** A string must have no lone surrogate. */
type Bytes = Uint8Array | string;
export type Role = "script" | "program" | "module";
export type Compression = "gzip" | "zlib" | "raw";
export type Insertion = [line: number, column: number, width: number];
export interface Stat { type: string; size: number; mtimeMs: number }
export interface Answer<T> { rows: T[]; path?: string; skipped: Skip[]; truncated: boolean; hint?: string }
export type UrlParts = Record<"href" | "origin" | "protocol" | "username" | "password" | "host" | "hostname" | "port" | "pathname" | "search" | "hash", string>;

/** What the engine calls, and the values of which it makes rows. */
export interface Runtime {
  run(source: string | undefined, args: string[]): number;
  failure(kind: string, message: string, facts: object): Error;
  raised(classes: string[], message: string): Error;
  invalid(field: string, needs: string, value: unknown): Error;
  unknownOption(field: string, known: string[]): Error;
  syntaxError(message: string, name: string, line: number, column: number): Error;
  objectPrototype: object;
  matchPrototype: object;
  noLines: readonly string[];
}

interface Engine {
  register(runtime: Runtime): void;

  encode(text: string): Uint8Array<ArrayBuffer>;
  decode(bytes: Uint8Array, isFatal: boolean): string;
  digest(algorithm: string, parts: Bytes[]): Uint8Array;
  compress(format: Compression, bytes: Bytes, level: number): Uint8Array;
  decompress(format: Compression, bytes: Bytes): Uint8Array;

  runContext(): { inputs: [name: string, json: string][]; functions: string[]; valueLimit?: number };
  callFunction(name: string, args: unknown[]): string;
  setValue(value: unknown, limit: number): void;

  stat(path: string, followsLink: boolean): Stat;
  readLink(path: string): string;
  checkReadable(path: string): void;
  readBytes(path: string): Uint8Array;
  readDirectory(path: string): [type: string, name: string][];

  runJobs(): void;
  dropJobs(): void;
  throwUnhandled(): void;
  throwUncatchable(error: Error): never;

  glob(pattern: unknown, options: unknown): Answer<string>;
  outline(options: unknown): Answer<unknown>;
  grep(pattern: unknown, options: unknown, ignoresCase: boolean, isMultiline: boolean): Answer<unknown>;
  ls(paths: unknown[], options: unknown): Required<Answer<Entry>>[];
  read(path: unknown, options: unknown): string;

  stripTypes(source: string, name: string): string;
  wrap(source: string, name: string, role: Role, kept: string[]): { code: string; insertions: Insertion[] };
  evaluate(code: string, name: string): (...scope: unknown[]) => () => unknown;

  write(output: 1 | 2, data: Bytes): void;
  readInput(): Uint8Array;
  nowMs(): number;
  sleep(ms: number): void;
  random(): number;

  parseUrl(input: string, base: string | undefined): UrlParts | undefined;
  editUrl(href: string, part: string, value: string): UrlParts | undefined;
  parseQuery(query: string): [string, string][];
  formatQuery(pairs: [string, string][]): string;
}

export const engine: Engine = Reflect.get(globalThis, "__engine");
Reflect.deleteProperty(globalThis, "__engine");
