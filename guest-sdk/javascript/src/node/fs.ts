// This is the reading half of `node:fs`, in its three styles.

import nodePath from "path-browserify";
import { engine, type Stat } from "../engine";
import { refusal } from "../errors";
import { withCallback } from "../loop";
import { noting } from "../search/notes";
import { readInput, write } from "../stdio";
import { decoded } from "./buffer";
import { checkReadable, pathOf, readBytes, readDirectory, readLink, stat } from "./files";
import { Readable } from "./streams";

const READ_ONLY = "the workspace is read-only; print the result instead";
const WRITERS = "appendFile chmod chown copyFile cp link mkdir mkdtemp rename rm rmdir symlink truncate unlink utimes".split(" ");
const constants = { F_OK: 0, X_OK: 1, W_OK: 2, R_OK: 4 };

type Encoded = string | { encoding?: string | null } | null;
type Fn = (...args: never[]) => unknown;

const encodingOf = (options?: Encoded) => (typeof options === "string" ? options : (options?.encoding ?? undefined));
const contents = (path: unknown) => (path === 0 || path === "/dev/stdin" ? readInput() : readBytes(path));

class Typed {
  #type: string;

  constructor(type: string) {
    this.#type = type;
  }

  isFile(): boolean { return this.#type === "regular-file"; }
  isDirectory(): boolean { return this.#type === "directory"; }
  isSymbolicLink(): boolean { return this.#type === "symbolic-link"; }
  isFIFO(): boolean { return this.#type === "fifo"; }
  isSocket(): boolean { return this.#type === "socket"; }
  isBlockDevice(): boolean { return this.#type === "block-device"; }
  isCharacterDevice(): boolean { return this.#type === "character-device"; }
}

class Dirent extends Typed {
  constructor(type: string, readonly name: string, readonly parentPath: string) {
    super(type);
  }

  get path(): string {
    return this.parentPath;
  }
}

class Stats extends Typed {
  size: number;
  mtimeMs: number;

  constructor({ type, size, mtimeMs }: Stat) {
    super(type);
    this.size = size;
    this.mtimeMs = mtimeMs;
  }

  get mtime(): Date {
    return new Date(this.mtimeMs);
  }
}

const statter = (follows: boolean) => (path: unknown, options?: { throwIfNoEntry?: boolean }): Stats | undefined => {
  try {
    return new Stats(stat(path, follows));
  } catch (error) {
    if (options?.throwIfNoEntry !== false || !["ENOENT", "ENOTDIR"].includes((error as { code: string }).code)) throw error;
  }
};

function readdir(given: unknown, options?: { withFileTypes?: boolean; recursive?: boolean }): (string | Dirent)[] {
  const path = pathOf(given);
  const found: (string | Dirent)[] = [];
  // The loop also visits what it appends.
  const directories = [""];
  for (const under of directories) {
    const parent = under ? nodePath.join(path, under.slice(0, -1)) : path;
    for (const [type, name] of readDirectory(parent)) {
      found.push(options?.withFileTypes ? new Dirent(type, name, parent) : under + name);
      if (options?.recursive && type === "directory") directories.push(`${under}${name}/`);
    }
  }
  return found;
}

export function realpath(given: unknown): string {
  const path = pathOf(given);
  if (stat(path, true).type === "directory") return nodePath.join("/", engine.ls([{ path }], { limit: 1 })[0].path);
  const directory = realpath(nodePath.dirname(path));
  if (stat(path, false).type !== "symbolic-link") return nodePath.join(directory, nodePath.basename(path));
  return realpath(`${directory}/${readLink(path)}`);
}

/** Node's patterns are anchored, and heed no ignore file. */
function nodeGlob(patterns: string | string[], { cwd = ".", exclude }: { cwd?: string; exclude?: string[] | ((path: string) => boolean) } = {}): string[] {
  const base = realpath(cwd);
  const options = { path: cwd, kind: "any", ignored: true, dotfiles: false, exclude: Array.isArray(exclude) ? exclude : [] };
  const find = (pattern: string) => engine.glob(pattern.includes("/") ? pattern : `./${pattern}`, { ...options, dotfiles: /(?:^|\/)\.[^./]/.test(pattern) });
  const paths = [patterns].flat().flatMap((pattern) => noting(find(pattern)).rows);
  const relative = [...new Set(paths)].map((path) => nodePath.relative(base, `/${path}`));
  return typeof exclude === "function" ? relative.filter((path) => !exclude(path)) : relative;
}

const refuseWrite = (name: string) => refusal(`fs.${name}`, READ_ONLY, "EROFS");

function writeFile(path: unknown, data: string | Uint8Array): void {
  if (path === 1 || path === "/dev/stdout") write(1, data);
  else if (path === 2 || path === "/dev/stderr") write(2, data);
  else refuseWrite("writeFile")();
}

function access(path: unknown, mode = constants.F_OK): void {
  stat(path, true);
  if (mode & constants.R_OK) checkReadable(path);
  if (mode & constants.W_OK) refuseWrite("access with W_OK")();
}

const operations: Record<string, Fn> = {
  readFile: (path: unknown, options?: Encoded) => decoded(contents(path), encodingOf(options)),
  readdir,
  stat: statter(true),
  lstat: statter(false),
  readlink: readLink,
  realpath,
  access,
  glob: nodeGlob,
  writeFile,
  write: writeFile,
  ...Object.fromEntries(WRITERS.map((name) => [name, refuseWrite(name)])),
  open: refusal("fs.open", "files are read whole, by readFile, and the workspace is read-only"),
};

const styled = (suffix: string, wrap: (operation: Fn) => Fn) =>
  Object.fromEntries(Object.entries(operations).map(([name, operation]) => [name + suffix, wrap(operation)]));

export const promises = {
  ...styled("", (operation) => async (...args) => operation(...args)),
  async *glob(...args: Parameters<typeof nodeGlob>): AsyncGenerator<string> {
    yield* nodeGlob(...args);
  },
  constants,
};

export const fs = {
  ...styled("", withCallback),
  ...styled("Sync", (operation) => operation),
  statSync: statter(true),
  existsSync(path: unknown): boolean {
    try {
      return Boolean(stat(path, true));
    } catch {
      return false;
    }
  },
  createReadStream(path: unknown, options?: Encoded): Readable {
    const { start = 0, end = Infinity } = (typeof options === "object" && options ? options : {}) as { start?: number; end?: number };
    return new Readable(() => contents(path).subarray(start, end + 1), encodingOf(options));
  },
  createWriteStream: refuseWrite("createWriteStream"),
  promises,
  constants,
  Dirent,
  Stats,
};
