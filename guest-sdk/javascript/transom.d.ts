// Search the workspace. These are globals in a script, and exports of "transom". All are synchronous,
// and give every row unless `limit` asks for fewer. Paths are relative to the workspace root.

type Globs = string | string[];
// `ignored: true` takes in what .gitignore leaves out.
export interface GlobOptions {
  path?: string; exclude?: Globs; kind?: "file" | "dir" | "any"; ignoreCase?: boolean; sort?: "path" | "modified";
  dotfiles?: boolean; ignored?: boolean; limit?: number; offset?: number;
}
export interface GrepOptions {
  path?: string | string[]; glob?: Globs; exclude?: Globs; type?: Globs; ignoreCase?: boolean; literal?: boolean;
  word?: boolean; invert?: boolean; multiline?: boolean; onlyMatching?: boolean; before?: number; after?: number;
  context?: number; maxColumns?: number; encoding?: string; sort?: "path" | "modified"; dotfiles?: boolean;
  ignored?: boolean; limit?: number; offset?: number;
}
export interface LsOptions {
  depth?: number; dotfiles?: boolean; ignored?: boolean; limit?: number; offset?: number;
}
export interface ReadOptions {
  line?: number; limit?: number; maxColumns?: number; encoding?: string;
}
export interface OutlineOptions {
  name?: string; kind?: Globs; glob?: Globs; exclude?: Globs; type?: Globs; ignoreCase?: boolean; dotfiles?: boolean;
  ignored?: boolean; limit?: number; offset?: number;
}

export interface Skip { reason: string; count: number; paths: string[] }
export type Rows<T> = T[] & { skipped: Skip[]; truncated: boolean; hint?: string };
export interface Match {
  path: string; line: number; column: number; endLine: number; endColumn: number; text: string;
  textColumn: number; before: readonly string[]; after: readonly string[]; clipped: boolean; lossy: boolean;
}
export interface Entry {
  path: string; name: string; kind: "file" | "dir" | "symlink" | "other";
  size?: number; modifiedMs?: number; target?: string; denied?: string;
}
/** `kind` is such as "class", "function", "method" or "heading". */
export interface Definition {
  path: string; name: string; kind: string; parent: string | null; line: number; endLine: number; signature: string;
}
/** Prints as a tree. */
export type Listing = Rows<Entry> & { path: string };
/** What they throw. `kind` is such as "not-found", "access-denied", "not-text" or "invalid-pattern". */
export interface TransomError extends Error { kind: string; path?: string }

/** A pattern with no `/` matches a name at any depth. */
export function glob(pattern: string, options?: GlobOptions): Rows<string>;
/** The pattern is in ripgrep's syntax. */
export function grep(pattern: string | RegExp, options?: GrepOptions & { outputMode?: "content" }): Rows<Match>;
export function grep(pattern: string | RegExp, options: GrepOptions & { outputMode: "count" }): Rows<{ path: string; count: number }>;
export function grep(pattern: string | RegExp, options: GrepOptions & { outputMode: "files_with_matches" | "files_without_match" }): Rows<string>;
export function ls(path?: string, options?: LsOptions): Listing;
export function ls(paths: (string | { path: string; depth?: number })[], options?: LsOptions): Listing[];
/** `line: -20` gives the last 20 lines. */
export function read(path: string, options?: ReadOptions): string;
/** Definitions in C, C++, Go, Java, JS, TS, Python, Rust and Markdown. `name` is exact, or "Class.method". */
export function outline(path?: string | string[], options?: OutlineOptions): Rows<Definition>;
export function outline(options: OutlineOptions & { path?: string | string[] }): Rows<Definition>;
