// The WIT imports, as componentize-qjs presents them, and the libraries that ship no types.

/** A `result`'s error is thrown inside one of these. */
interface WitFailure<E> { payload?: E }

declare module "transom:fs/search@0.1.0" {
  export interface Paging { limit: bigint; offset: bigint; cursor?: string }
  export interface Page {
    truncated: boolean;
    nextCursor: string | null;
    skipped: { reason: string; count: bigint; paths: string[] }[];
    hint: string | null;
  }
  const search: {
    read(request: object): { path: string; text: string; nextLine: bigint | null };
  };
  export default search;
}

declare module "transom:fs/columns@0.1.0" {
  import type { Page } from "transom:fs/search@0.1.0";
  export interface Run { text: string; count: number }
  export interface StringLists { strings: Run[]; lengths: Uint8Array }
  export interface MatchColumns
    extends Record<"rowsInFile" | "line" | "column" | "endLine" | "endColumn" | "textColumn" | "clipped" | "lossy", Uint8Array> {
    files: Run[]; text: Run[]; before: StringLists | null; after: StringLists | null;
  }
  export interface CountColumns { path: Run[]; count: Uint8Array }
  export interface OptionalNumbers { values: Uint8Array; absent: Uint8Array }
  export interface EntryColumns {
    path: Run[]; kind: Uint8Array; size: OptionalNumbers; modifiedMs: OptionalNumbers;
    target: [number, string][]; denied: [number, string][];
  }
  type GrepColumns = { tag: "paths"; val: Run[] } | { tag: "count"; val: CountColumns } | { tag: "content"; val: MatchColumns };
  const columns: {
    glob(request: object): [Run[], Page];
    grep(request: object): [GrepColumns, Page];
    listDirectories(request: object): [string, EntryColumns, Page][];
  };
  export default columns;
}

interface WasiOutput extends Disposable { blockingWriteAndFlush(bytes: Uint8Array): void }
interface WasiInput extends Disposable { blockingRead(most: bigint): Uint8Array }
interface WasiStat { type: string; size: bigint; dataModificationTimestamp: { seconds: bigint; nanoseconds: number } | null }
interface WasiDescriptor extends Disposable {
  openAt(lookup: { symlinkFollow: boolean }, path: string, open: object, access: object): WasiDescriptor;
  statAt(lookup: { symlinkFollow: boolean }, path: string): WasiStat;
  readlinkAt(path: string): string;
  read(most: bigint, offset: bigint): [Uint8Array, boolean];
  readDirectory(): Disposable & { readDirectoryEntry(): { type: string; name: string } | null };
}

declare module "wasi:cli/stdin@0.2.12" { const api: { getStdin(): WasiInput }; export default api; }
declare module "wasi:cli/stdout@0.2.12" { const api: { getStdout(): WasiOutput }; export default api; }
declare module "wasi:cli/stderr@0.2.12" { const api: { getStderr(): WasiOutput }; export default api; }
declare module "wasi:cli/environment@0.2.12" { const api: { getArguments(): string[] }; export default api; }
declare module "wasi:cli/exit@0.2.12" { const api: { exitWithCode(status: number): void }; export default api; }
declare module "wasi:random/random@0.2.12" { const api: { getRandomU64(): bigint }; export default api; }
declare module "wasi:filesystem/preopens@0.2.12" {
  const api: { getDirectories(): [WasiDescriptor, string][] };
  export default api;
}
declare module "wasi:clocks/monotonic-clock@0.2.12" {
  const api: { now(): bigint; subscribeDuration(nanoseconds: bigint): Disposable & { block(): void } };
  export default api;
}

declare module "path-browserify" { const path: typeof import("node:path"); export default path; }

interface Uint8Array { toBase64(): string }
interface Uint8ArrayConstructor { fromBase64(text: string): Uint8Array }
