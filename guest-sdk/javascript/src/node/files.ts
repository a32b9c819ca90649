// This module gives the engine's operations on files the arguments and the errors that Node's have.

import { engine } from "../engine";
import { failure, invalid } from "../errors";
import { read } from "../search";
import { fileURLToPath, URL } from "./url";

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

/** A path may also be given as bytes, or as a `file:` URL. */
export function pathOf(given: unknown): string {
  const path = given instanceof Uint8Array ? given.toString() : given instanceof URL ? fileURLToPath(given) : given;
  if (typeof path !== "string" || !path.isWellFormed()) throw invalid("path", "a string of whole characters", given);
  return path;
}

/** WASI takes no absolute path. Only one that starts with `./` is sure not to be taken for the host's. */
export const fromRoot = (path: string) => (path.startsWith("/") ? path.replace(/^\/+/, "") || "." : path && `./${path}`);

function call<T>(syscall: string, given: unknown, operation: (path: string) => T): T {
  const path = pathOf(given);
  try {
    return operation(fromRoot(path));
  } catch (name) {
    if (typeof name !== "string") throw name;
    const [kind, code, text] = ERRORS[name] ?? ["other", "EIO", name];
    throw failure(kind, `${code}: ${text}, ${syscall} '${path}'${name === "access" ? whyDenied(path) : ""}`, { code, syscall, path });
  }
}

export const stat = (path: unknown, followsLink: boolean) => call(followsLink ? "stat" : "lstat", path, (path) => engine.stat(path, followsLink));
export const readLink = (path: unknown) => call("readlink", path, engine.readLink);
export const checkReadable = (path: unknown) => call("access", path, engine.checkReadable);
export const readBytes = (path: unknown) => call("open", path, engine.readBytes);
export const readDirectory = (path: unknown) => call("scandir", path, engine.readDirectory);
