// This module asks the queries, and gathers every page of an answer.
//
// The library gives a page in parts of a thousand rows. The event loop gets a turn between parts, so that a large
// answer does not hold it up.

import { setImmediate } from "node:timers/promises";
import * as check from "./checks";
import { invalid, TransomError, unwrap, type Kind } from "./errors";
import type { Handle } from "./handle";
import { stringify } from "./json";
import type { Cancel, Tenant } from "./native";
import { DEFAULTS } from "./options";

/** The entries that were left out for one reason, with the paths of the first five. */
export interface Skip {
  reason: string;
  count: number;
  paths: string[];
}

/** An array, with properties that stay out of loops, JSON and printing. */
export type Rows<T> = T[] & { skipped: Skip[]; truncated: boolean; nextCursor?: string; hint?: string };

/** A matching line. Positions start at 1, and count characters. */
export interface Match {
  path: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  text: string;
  textColumn: number;
  before: string[];
  after: string[];
  clipped: boolean;
  lossy: boolean;
}

export interface FileCount {
  path: string;
  count: number;
}

export interface Entry {
  path: string;
  name: string;
  kind: Kind;
  size?: number;
  modifiedMs?: number;
  target?: string;
  /** The policy's reason, if it denies the entry. */
  denied?: string;
}

/** `kind` is such as `class`, `function`, `method` or `heading`. */
export interface Definition {
  path: string;
  name: string;
  kind: string;
  parent: string | null;
  line: number;
  endLine: number;
  signature: string;
}

/** `path` is the directory's real location. */
export type Listing = Rows<Entry> & { path: string };
export type Directory = string | { path: string; depth?: number };

/** Lines of a file, and where they stand in it. */
export interface ReadPage {
  path: string;
  text: string;
  lossy: boolean;
  clipped: boolean;
  truncated: boolean;
  /** The line to ask for next, if there is one. */
  nextLine?: number;
  /** Known once the end has been reached. */
  totalLines?: number;
}

/** Each page's rows, and the rest of its JSON. */
interface Page<T> extends Partial<Omit<Rows<T>, keyof T[]>> {
  rows: T[];
  path?: string;
}

type Op = keyof typeof DEFAULTS;
type Fields = Record<string, unknown> & { limit: number };

/** Skips that nobody asked for, and that may have changed the answer. */
const UNEXPECTED = ["too-large", "unreadable"];
const SKIP_PATHS = 5;

const snakeCase = (name: string) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** A query's options with their defaults, under the names that the library has for them. */
const SNAKE_DEFAULTS = Object.fromEntries(
  Object.entries(DEFAULTS).map(([op, defaults]) => {
    const set = Object.entries(defaults).filter(([, value]) => value !== null);
    return [op, Object.fromEntries(set.map(([name, value]) => [snakeCase(name), value]))];
  }),
);

/** One query of one view. The library checks the options' values. */
class Query {
  constructor(
    readonly op: Op,
    readonly tenant: Tenant,
    readonly cancel: Cancel,
    readonly signal: AbortSignal | undefined,
  ) {}

  async pages<P>(fields: Fields): Promise<P[]> {
    const [first, ...rest] = unwrap(await this.tenant.query(this.op, stringify(fields, "options"), this.cancel));
    const pages = JSON.parse(first.toString());
    for (const part of rest) {
      await setImmediate(undefined, { signal: this.signal });
      const [page, rows] = JSON.parse(part.toString());
      pages[page].rows.push(...rows);
    }
    return pages;
  }

  /** The rows of `page` and of those after it, up to the request's limit. */
  async gather<T>(page: Page<T>, fields: Fields): Promise<Rows<T>> {
    const { rows, path } = page;
    let { skipped = [], hint } = page;
    while (page.truncated && !(fields.limit > 0 && rows.length >= fields.limit)) {
      if (!page.nextCursor || page.rows.length === 0) {
        throw new TransomError("other", "the answer was cut, and cannot be resumed");
      }
      const limit = fields.limit > 0 ? fields.limit - rows.length : 0;
      [page] = await this.pages<Page<T>>({ ...fields, cursor: page.nextCursor, offset: 0, limit });
      for (const row of page.rows) rows.push(row);
      skipped = merged(skipped, page.skipped ?? []);
      hint ??= page.hint;
    }
    skipped.filter(({ reason }) => UNEXPECTED.includes(reason)).forEach(warnOf);
    const { truncated, nextCursor } = page;
    for (const [name, value] of Object.entries({ skipped, truncated, nextCursor, hint, ...(path && { path }) })) {
      Object.defineProperty(rows, name, { value, writable: true, configurable: true });
    }
    return rows as Rows<T>;
  }
}

function merged(skipped: Skip[], more: Skip[]): Skip[] {
  const byReason = new Map(skipped.map((skip) => [skip.reason, skip]));
  for (const { reason, count, paths } of more) {
    const known = byReason.get(reason) ?? { count: 0, paths: [] };
    byReason.set(reason, { reason, count: known.count + count, paths: [...known.paths, ...paths].slice(0, SKIP_PATHS) });
  }
  return [...byReason.values()];
}

function warnOf({ reason, count, paths }: Skip): void {
  const named = paths.map((path) => JSON.stringify(path)).join(", ") + (count > paths.length ? ", ..." : "");
  console.error("%s", `transom: skipped ${count} as ${reason}: ${named}`);
}

/** Makes a request of `subject` and a caller's options, and gives it to `work`. */
function ask<T>(
  handle: Handle,
  op: Op,
  subject: object,
  given: unknown,
  work: (query: Query, fields: Fields) => Promise<T>,
): Promise<T> {
  const options = given ?? {};
  if (!check.isPlainObject(options)) throw check.mistyped("options", "a plain object", options);
  const fields = { ...SNAKE_DEFAULTS[op], ...subject } as Fields;
  let signal: AbortSignal | undefined;
  for (const [name, value] of Object.entries(options)) {
    if (name !== "signal" && !Object.hasOwn(DEFAULTS[op], name)) {
      throw invalid(name, `there is no such option; use ${Object.keys(DEFAULTS[op]).join(", ")}, signal`);
    }
    // The library would take an empty value for an absent one, and then use a tool's default.
    if (value === undefined || value === null || (value === "" && name !== "path")) continue;
    if (name === "signal") signal = check.signal(name, value);
    else fields[snakeCase(name)] = Array.isArray(value) ? [...value] : value;
  }
  return handle.use(signal, (tenant, cancel) => work(new Query(op, tenant, cancel, signal), fields));
}

/** @internal A query whose answer is one list. A string in place of the options is the path. */
export function search<T>(handle: Handle, op: Op, subject: object, options: unknown): Promise<Rows<T>> {
  return ask(handle, op, subject, typeof options === "string" ? { path: options } : options, async (query, fields) => {
    // To the library, no paths would mean the root.
    const hasNoPaths = Array.isArray(fields.path) && fields.path.length === 0;
    const [page] = hasNoPaths ? [{ rows: [], truncated: false }] : await query.pages<Page<T>>(fields);
    return query.gather(page, fields);
  });
}

/** @internal What a pattern lends to a request. */
export function patternFields(pattern: unknown): object {
  if (!(pattern instanceof RegExp)) return { pattern: check.text("pattern", pattern) };
  return { pattern: pattern.source, ignore_case: pattern.ignoreCase, multiline: pattern.dotAll };
}

/** @internal */
export function list(handle: Handle, paths: Directory[], options: unknown): Promise<Listing[]> {
  return ask(handle, "ls", { paths }, options, async (query, fields) => {
    const listings = [];
    // To the library, no paths would mean the root.
    const pages = paths.length > 0 ? await query.pages<Page<Entry>>(fields) : [];
    for (const [index, page] of pages.entries()) {
      // A cursor belongs to a single path.
      listings.push((await query.gather(page, { ...fields, paths: [paths[index]] })) as Listing);
    }
    return listings;
  });
}

/** @internal */
export function readPage(handle: Handle, path: string, options: unknown): Promise<ReadPage> {
  // With no limit of its own, a page is as long as the tool's.
  const subject = { path, limit: undefined };
  return ask(handle, "read", subject, options, async (query, fields) => (await query.pages<ReadPage>(fields))[0]);
}

/** @internal */
export function read(handle: Handle, path: string, options: unknown): Promise<string> {
  return ask(handle, "read", { path }, options, async (query, fields) => {
    for (let whole = ""; ; ) {
      const [{ text, nextLine }] = await query.pages<ReadPage>(fields);
      whole += text;
      if (nextLine === undefined) return whole;
      // Lines are counted, since a negative `line` does not say where the page began.
      const limit = fields.limit > 0 ? fields.limit - (text.split("\n").length - 1) : 0;
      if (fields.limit > 0 && limit <= 0) return whole;
      fields = { ...fields, line: nextLine, limit };
    }
  });
}
