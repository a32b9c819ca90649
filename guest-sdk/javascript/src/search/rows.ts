// Rows across as many pages as they take.

import type { Page, Paging } from "transom:fs/search@0.1.0";
import type { Rows, Skip } from "../../transom";
import { failure } from "../errors";
import { write } from "../stdio";

const REASONS = ["binary", "denied", "ignored", "symlink", "too-large", "unreadable", "bad-name", "not-utf8", "other"];
/** The skips that a script has no reason to expect. */
const NOTED = ["too-large", "unreadable"];
const PATHS_KEPT = 5;

export interface Window { limit: number; offset: number }
export type Paged<T> = [rows: T[], page: Page];

/** Calls an import, and throws its error as one with a `kind`. */
export function ask<T>(query: () => T): T {
  try {
    return query();
  } catch (error) {
    const { payload } = error as WitFailure<{ tag: string; val: string | Record<string, unknown> }>;
    if (!payload) throw error;
    if (typeof payload.val === "string") throw failure(payload.tag, payload.val);
    const { message, kind, value, ...facts } = payload.val;
    throw failure(payload.tag, String(message), { ...facts, ...(kind ? { entryKind: kind } : {}), ...(value !== undefined && { value: Number(value) }) });
  }
}

/** Adds properties that stay out of loops, JSON and printing. */
export function withHidden<T extends object, P extends object>(target: T, properties: P): T & P {
  for (const key of Reflect.ownKeys(properties)) {
    Object.defineProperty(target, key, { value: properties[key as keyof P], writable: true, configurable: true });
  }
  return target as T & P;
}

export const firstPage = ({ limit, offset }: Window): Paging => ({ limit: BigInt(limit), offset: BigInt(offset) });

function addSkips(skipped: Skip[], page: Page): void {
  for (const { reason, count, paths } of page.skipped) {
    const known = skipped.find((skip) => skip.reason === reason);
    if (!known) skipped.push({ reason, count: Number(count), paths });
    else Object.assign(known, { count: known.count + Number(count), paths: known.paths.concat(paths).slice(0, PATHS_KEPT) });
  }
  skipped.sort((a, b) => REASONS.indexOf(a.reason) - REASONS.indexOf(b.reason));
}

function note({ reason, count, paths }: Skip): void {
  const named = paths.map((path) => JSON.stringify(path)).join(", ") + (count > paths.length ? ", ..." : "");
  write(2, `transom: skipped ${count} as ${reason}: ${named}\n`);
}

/** The rows of `first`, and all that follow them. */
export function gather<T>(window: Window, fetch: (paging: Paging) => Paged<T>, first = fetch(firstPage(window))): Rows<T> {
  let [rows, page] = first;
  let hint = page.hint;
  const skipped: Skip[] = [];
  addSkips(skipped, page);
  while (page.nextCursor !== null && (window.limit === 0 || rows.length < window.limit)) {
    const [more, next] = fetch({ limit: BigInt(window.limit && window.limit - rows.length), offset: 0n, cursor: page.nextCursor });
    [rows, page, hint] = [rows.concat(more), next, hint ?? next.hint];
    addSkips(skipped, page);
  }
  skipped.filter(({ reason }) => NOTED.includes(reason)).forEach(note);
  return withHidden(rows, { skipped, truncated: page.truncated, hint: hint ?? undefined });
}
