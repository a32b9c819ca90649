// This module has the kinds of storage that a workspace can mount, and puts them in the library's terms.

import { whenSettled, type Callbacks } from "./callbacks";
import * as check from "./checks";
import type { File } from "./native";

/** A listing ends here with an error, so that an endless one cannot fill memory. */
const MOST_ENTRIES = 1_000_000;
const CONCURRENCY = 32;
const ENTRY_KINDS = ["file", "dir", "symlink"];

export type Content = string | Uint8Array;
export type Files<T = Content> = Readonly<Record<string, T>> | ReadonlyMap<string, T>;

/** A commit of the repository at `dir`, to mount with no checkout. It is fixed at opening. */
export class Git {
  readonly dir: string;
  readonly revision: string;

  constructor(dir: string | URL, revision: string) {
    this.dir = check.hostPath("a repository", dir);
    this.revision = check.text("a revision", revision);
  }
}

/** A name in a provider's directory. */
export interface ProviderEntry {
  name: string;
  /** `file` by default. */
  kind?: "file" | "dir" | "symlink";
  /** Milliseconds since 1970. */
  modifiedMs?: number;
}

/** Storage of your own. Paths are relative to its top, which is `""`. */
export interface Provider {
  /** A directory's entries. A plain name is a file's, or a directory's if it ends in `/`. */
  list(path: string): Iterable<string | ProviderEntry> | PromiseLike<Iterable<string | ProviderEntry>>;
  /** A file's whole content, or a symlink's target. */
  read(path: string): Content | PromiseLike<Content>;
  /** The most calls to have under way, from 1 to 256. The default is 32. */
  concurrency?: number;
}

export type Storage = string | URL | Git | Provider | Files;

/** @internal With `mayRemove`, null stands for a file to remove. */
export function checkedFiles(files: unknown, mayRemove: boolean): File[] {
  return check.entriesOf("files", files).map(([path, content]) => ({
    path: check.text("a file's path", path),
    content: mayRemove && content === null ? undefined : check.content(`the content of ${JSON.stringify(path)}`, content),
  }));
}

function checkedEntry(given: unknown): [name: string, kind: string, modifiedMs: number] {
  if (typeof given === "string") {
    return checkedEntry(given.endsWith("/") ? { name: given.slice(0, -1), kind: "dir" } : { name: given });
  }
  const { name, kind = "file", modifiedMs = 0 } = (given ?? {}) as ProviderEntry;
  if (typeof name !== "string") throw check.mistyped("an entry", "a string or an object with a name", given);
  if (!ENTRY_KINDS.includes(kind)) throw new TypeError(`the kind of ${name} must be file, dir or symlink`);
  if (!Number.isFinite(modifiedMs)) throw check.mistyped(`the time of ${name}`, "a finite number", modifiedMs);
  // A name with a lone surrogate has no UTF-8 form. An empty one is reported as a bad name in its place.
  return [name.isWellFormed() ? name : "", kind, modifiedMs];
}

/** An answer of the wrong type is a failure, so that a forgotten `return` is never an empty directory. */
function checkedListing(given: unknown): string {
  if (typeof given !== "object" || given === null || !(Symbol.iterator in given)) {
    throw check.mistyped("what list returns", "an array of entries", given);
  }
  const entries = [];
  for (const entry of given as Iterable<unknown>) {
    if (entries.push(checkedEntry(entry)) > MOST_ENTRIES) {
      throw new RangeError(`a directory can have at most ${MOST_ENTRIES} entries`);
    }
  }
  return JSON.stringify(entries);
}

function isProvider(storage: unknown): storage is Provider {
  const { list, read } = (storage ?? {}) as Partial<Provider>;
  return typeof list === "function" && typeof read === "function";
}

function served(provider: Provider, callbacks: Callbacks): object {
  const checkedContent = (content: unknown) => check.content("what read returns", content);
  return {
    list: callbacks.add((json) => whenSettled(provider.list(JSON.parse(json)), checkedListing)),
    read: callbacks.add((json) => whenSettled(provider.read(JSON.parse(json)), checkedContent)),
    concurrency: check.wholeNumber(1, 256)("a provider's concurrency", provider.concurrency ?? CONCURRENCY),
  };
}

/** @internal One mount as JSON, and its files if it is in memory. */
export function checkedMount(name: string, storage: unknown, callbacks: Callbacks): [json: unknown, files: File[]] {
  const what = `the mount ${JSON.stringify(name)}`;
  if (typeof storage === "string" || storage instanceof URL) return [{ dir: check.hostPath(what, storage) }, []];
  if (storage instanceof Git) return [{ git: storage }, []];
  if (isProvider(storage)) return [{ provider: served(storage, callbacks) }, []];
  if (check.isPlainObject(storage) || storage instanceof Map) return ["memory", checkedFiles(storage, false)];
  throw check.mistyped(what, "a path, a Git, an object of files or an object with list and read", storage);
}
