// The four queries, as transom.d.ts declares them.

import columns from "transom:fs/columns@0.1.0";
import search, { type Paging } from "transom:fs/search@0.1.0";
import type { Entry, Listing, Rows } from "../../transom";
import { INSPECT, counts, entries, matches, strings } from "./columns";
import { flag, invalid, large, oneOf, optional, parse, small, text, texts } from "./options";
import { tree } from "./print";
import { ask, firstPage, gather, withHidden, type Paged } from "./rows";

const WALK = { dotfiles: flag(true), ignored: flag(), limit: large, offset: large };
const SEARCH = { path: optional(text), exclude: texts, ignoreCase: flag(), sort: oneOf("path", "modified"), ...WALK };
const TEXT = { maxColumns: small, encoding: optional(text) };
const GLOB = { kind: optional(oneOf("file", "dir", "any")), ...SEARCH };
const GREP = {
  glob: texts,
  type: texts,
  outputMode: oneOf("content", "files-with-matches", "files-without-match", "count"),
  literal: flag(),
  word: flag(),
  invert: flag(),
  multiline: flag(),
  onlyMatching: flag(),
  before: optional(small),
  after: optional(small),
  context: small,
  ...TEXT,
  ...SEARCH,
};
const LS = { depth: optional(small), ...WALK };
const LS_PATH = { path: text, depth: optional(small) };
const READ = { line: optional(large), limit: large, ...TEXT };

/** A string in place of the options is the path. `paths.map(read)` passes an index there. */
const given = (options: unknown) => (typeof options === "string" ? { path: options } : options);
const unlessMapped = (options: unknown, array: unknown) => (typeof options === "number" && Array.isArray(array) ? {} : options);

export function glob(pattern: unknown, options?: unknown, array?: unknown): Rows<string> {
  const request = { pattern: text(pattern, "pattern"), ...parse(GLOB, given(unlessMapped(options, array))) };
  return gather(request, (paging) => {
    const [paths, page] = ask(() => columns.glob({ ...request, paging }));
    return [strings(paths), page];
  });
}

export function grep(pattern: unknown, options?: unknown, array?: unknown): Rows<unknown> {
  const isRegExp = pattern instanceof RegExp;
  const request = { pattern: text(isRegExp ? pattern.source : pattern, "pattern"), ...parse(GREP, given(unlessMapped(options, array))) };
  request.ignoreCase ||= isRegExp && pattern.ignoreCase;
  request.multiline ||= isRegExp && pattern.dotAll;
  return gather<unknown>(request, (paging) => {
    const [{ tag, val }, page] = ask(() => columns.grep({ ...request, paging }));
    return [tag === "content" ? matches(val) : tag === "count" ? counts(val) : strings(val), page];
  });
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
  const request = parse(LS, unlessMapped(options, array));
  const paths = isBatch
    ? Array.from(where, (path) => parse(LS_PATH, typeof path === "object" ? path : { path }))
    : [parse(LS_PATH, { path: where })];
  if (paths.length === 0) return [];
  const list = (paths: object[], paging: Paging) => ask(() => columns.listDirectories({ ...request, paths, paging }));
  const paged = ([, rows, page]: ReturnType<typeof list>[0]): Paged<Entry> => [entries(rows), page];
  const listings = list(paths, firstPage(request)).map((first, at) => {
    const rows = gather(request, (paging) => paged(list([paths[at]], paging)[0]), paged(first));
    return withHidden(rows, { path: first[0], toString: printListing, [INSPECT]: printListing });
  });
  return isBatch ? listings : listings[0];
}

export function read(path: unknown, options?: unknown, array?: unknown): string {
  if (typeof options === "string") options = { encoding: options };
  const { line: first = 1, limit, ...rest } = parse(READ, unlessMapped(options, array));
  if (first < 1) invalid("line", "1 or more", first);
  const request = { path: text(path, "path"), ...rest };
  const end = limit ? BigInt(first + limit) : null;
  let whole = "";
  for (let line: bigint | null = BigInt(first); line !== null && (end === null || line < end); ) {
    const paging: object = { line, limit: end === null ? 0n : end - line };
    const page = ask(() => search.read({ ...request, ...paging }));
    whole += page.text;
    line = page.nextLine;
  }
  return whole;
}
