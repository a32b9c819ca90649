// The workspace through `wasi:filesystem`, which alone gives raw bytes, with Node's errors.

import preopens from "wasi:filesystem/preopens@0.2.12";
import { failure } from "../errors";
import { read } from "../search";
import { invalid } from "../search/options";
import { concat } from "../text";

const READ_BYTES = 1n << 20n;
const FOLLOW = { symlinkFollow: true };
const ERRORS: Record<string, [kind: string, code: string, text: string]> = {
  "no-entry": ["not-found", "ENOENT", "no such file or directory"],
  "not-directory": ["not-a-directory", "ENOTDIR", "not a directory"],
  "is-directory": ["not-a-file", "EISDIR", "illegal operation on a directory"],
  unsupported: ["not-a-file", "ENOTSUP", "a special file is never read"],
  access: ["access-denied", "EACCES", "permission denied"],
  "not-permitted": ["outside-root", "EPERM", "the path leaves the workspace"],
  invalid: ["invalid-request", "EINVAL", "invalid argument"],
};

/** WASI's errors carry no reason, and a query's do. */
function whyDenied(path: string): string {
  try {
    read(path, { limit: 1 });
    return "";
  } catch (error) {
    return ` (${(error as Error).message})`;
  }
}

function using<R extends Disposable, T>(resource: R, use: (resource: R) => T): T {
  try {
    return use(resource);
  } finally {
    resource[Symbol.dispose]();
  }
}

function atRoot<T>(syscall: string, given: unknown, use: (root: WasiDescriptor, path: string) => T): T {
  const path = given instanceof Uint8Array ? given.toString() : given;
  if (typeof path !== "string" || !path.isWellFormed()) return invalid("path", "a string of whole characters", given);
  try {
    return using(preopens.getDirectories()[0][0], (root) => use(root, path.replace(/^\/+/, "./")));
  } catch (error) {
    const { payload } = error as WitFailure<string>;
    if (!payload) throw error;
    const [kind, code, text] = ERRORS[payload] ?? ["other", "EIO", payload];
    throw failure(kind, `${code}: ${text}, ${syscall} '${path}'${payload === "access" ? whyDenied(path) : ""}`, { code, syscall, path });
  }
}

export const stat = (path: unknown, symlinkFollow: boolean) =>
  atRoot(symlinkFollow ? "stat" : "lstat", path, (root, path) => root.statAt({ symlinkFollow }, path));

export const readLink = (path: unknown) => atRoot("readlink", path, (root, path) => root.readlinkAt(path));

const opened = <T>(syscall: string, path: unknown, directory: boolean, use: (file: WasiDescriptor) => T) =>
  atRoot(syscall, path, (root, path) => using(root.openAt(FOLLOW, path, { directory }, { read: true }), use));

export const checkReadable = (path: unknown) => opened("access", path, false, () => undefined);

export const readBytes = (path: unknown) =>
  opened("open", path, false, (file) => {
    const parts: Uint8Array[] = [];
    for (let offset = 0n; ; ) {
      const [bytes, isAtEnd] = file.read(READ_BYTES, offset);
      if (bytes.length > 0) parts.push(bytes);
      if (isAtEnd) return concat(parts);
      offset += BigInt(bytes.length);
    }
  });

export const readDirectory = (path: unknown) =>
  opened("scandir", path, true, (directory) =>
    using(directory.readDirectory(), (stream) => {
      const entries = [];
      for (let entry; (entry = stream.readDirectoryEntry()); ) entries.push(entry);
      return entries;
    }),
  );
