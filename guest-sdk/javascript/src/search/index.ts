// These are the queries, as transom.d.ts declares them. The engine checks the options and makes the
// rows, and this module adds the shorter ways to call them.

import type { Listing, Rows } from "../../transom";
import { engine, type Answer } from "../engine";
import { INSPECT } from "./match";
import { noting, notingIfEmpty } from "./notes";
import { tree } from "./print";

/** A string or an array in place of the options is the path. `paths.map(read)` passes an index there. */
const given = (options: unknown) => (typeof options === "string" || Array.isArray(options) ? { path: options } : options);
const unlessMapped = (options: unknown, array: unknown) => (typeof options === "number" && Array.isArray(array) ? {} : options);

/** Adds properties that stay out of loops, JSON and printing. */
function withHidden<T extends object, P extends object>(target: T, properties: P): T & P {
  for (const key of Reflect.ownKeys(properties)) {
    Object.defineProperty(target, key, { value: properties[key as keyof P], writable: true, configurable: true });
  }
  return target as T & P;
}

function rowsOf<T>({ rows, skipped, truncated, hint }: Answer<T>): Rows<T> {
  return withHidden(rows, { skipped, truncated, hint });
}

export function glob(pattern: unknown, options?: unknown, array?: unknown): Rows<string> {
  return rowsOf(notingIfEmpty(engine.glob(pattern, given(unlessMapped(options, array)))));
}

export function grep(pattern: unknown, options?: unknown, array?: unknown): Rows<unknown> {
  const { source, ignoreCase, dotAll } = pattern instanceof RegExp ? pattern : { source: pattern, ignoreCase: false, dotAll: false };
  return rowsOf(notingIfEmpty(engine.grep(source, given(unlessMapped(options, array)), ignoreCase, dotAll)));
}

function printListing(this: Listing): string {
  return tree(this);
}

export function ls(where: string, options?: unknown): Listing;
export function ls(where?: unknown, options?: unknown, array?: unknown): Listing | Listing[];
export function ls(where: unknown = ".", options?: unknown, array?: unknown): Listing | Listing[] {
  const isBatch = Array.isArray(where);
  if (!isBatch && typeof where === "object" && where && options === undefined) {
    const { path, ...rest } = where as { path?: unknown };
    return ls(path, rest);
  }
  const paths = isBatch ? Array.from(where, (path) => (typeof path === "object" ? path : { path })) : [{ path: where }];
  const listings = engine.ls(paths, unlessMapped(options, array)).map((answer) => {
    return withHidden(rowsOf(noting(answer)), { path: answer.path, toString: printListing, [INSPECT]: printListing });
  });
  return isBatch ? listings : listings[0];
}

export function read(path: unknown, options?: unknown, array?: unknown): string {
  return engine.read(path, typeof options === "string" ? { encoding: options } : unlessMapped(options, array));
}

export function outline(where?: unknown, options?: unknown, array?: unknown): Rows<unknown> {
  const isOptions = typeof where === "object" && !Array.isArray(where) && options === undefined;
  const asked = isOptions ? where : { ...(unlessMapped(options, array) as object), ...(where !== undefined && { path: where }) };
  return rowsOf(notingIfEmpty(engine.outline(asked)));
}
