// This module has each query's options and their defaults.

/** Any call that does work takes a signal. Aborting stops the work, and rejects with the signal's reason. */
export interface Abortable {
  signal?: AbortSignal;
}

type Globs = string | readonly string[];

// What follows is generated from the requests' Rust types, by `transom-codegen`.

export type ToolName = "glob" | "grep" | "ls" | "read" | "outline" | "run";

export interface GlobOptions extends Abortable {
  path?: string; exclude?: Globs; kind?: "file" | "dir" | "any"; ignoreCase?: boolean; sort?: "path" | "modified";
  dotfiles?: boolean; ignored?: boolean; limit?: number; offset?: number; cursor?: string;
}

export interface GrepOptions extends Abortable {
  path?: string | string[]; glob?: Globs; exclude?: Globs; type?: Globs;
  outputMode?: "content" | "files_with_matches" | "files_without_match" | "count"; ignoreCase?: boolean;
  literal?: boolean; word?: boolean; invert?: boolean; multiline?: boolean; onlyMatching?: boolean; before?: number;
  after?: number; context?: number; maxColumns?: number; encoding?: string; sort?: "path" | "modified";
  dotfiles?: boolean; ignored?: boolean; limit?: number; offset?: number; cursor?: string;
}

export interface LsOptions extends Abortable {
  depth?: number; dotfiles?: boolean; ignored?: boolean; limit?: number; offset?: number; cursor?: string;
}

export interface ReadOptions extends Abortable {
  line?: number; limit?: number; maxColumns?: number; encoding?: string;
}

export interface OutlineOptions extends Abortable {
  name?: string; kind?: Globs; glob?: Globs; exclude?: Globs; type?: Globs; ignoreCase?: boolean; dotfiles?: boolean;
  ignored?: boolean; limit?: number; offset?: number; cursor?: string;
}

/** @internal Null is for an option that is unset. */
export const DEFAULTS = {
  glob: {
    path: ".", exclude: [], kind: null, ignoreCase: false, sort: "path", dotfiles: true, ignored: false, limit: 0,
    offset: 0, cursor: null,
  },
  grep: {
    path: ".", glob: [], exclude: [], type: [], outputMode: "content", ignoreCase: false, literal: false, word: false,
    invert: false, multiline: false, onlyMatching: false, before: null, after: null, context: 0, maxColumns: 0,
    encoding: null, sort: "path", dotfiles: true, ignored: false, limit: 0, offset: 0, cursor: null,
  },
  ls: {
    depth: 1, dotfiles: true, ignored: false, limit: 0, offset: 0, cursor: null,
  },
  read: {
    line: 1, limit: 0, maxColumns: 0, encoding: null,
  },
  outline: {
    name: null, kind: [], glob: [], exclude: [], type: [], ignoreCase: false, dotfiles: true, ignored: false, limit: 0,
    offset: 0, cursor: null,
  },
};

// The end of what is generated.
