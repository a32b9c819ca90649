// This module prints a listing as a tree.

import type { Entry, Listing } from "../../transom";

const UNITS = ["KiB", "MiB", "GiB", "TiB"];
// eslint-disable-next-line no-control-regex -- these are what it is to find
const MISLEADING = /[\0-\x1f\x7f-\x9f\u2028\u2029"\\]|^[ []| {2}/;

/** Quoted if it could pass for another row. */
const shown = (name: string) => (MISLEADING.test(name) ? JSON.stringify(name) : name);

function size(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), UNITS.length);
  return power ? `${(bytes / 1024 ** power).toFixed(1)} ${UNITS[power - 1]}` : `${bytes} B`;
}

function label(entry: Entry, name: string): string {
  const parts = [shown(name) + (entry.kind === "dir" ? "/" : "")];
  if (entry.size !== undefined) parts.push(size(entry.size));
  if (entry.kind === "symlink") parts.push(entry.target === undefined ? "(symlink)" : `-> ${shown(entry.target)}`);
  if (entry.denied !== undefined) parts.push("(denied)");
  return parts.join("  ");
}

/** An indented tree. An entry whose directory is not among the rows is shown by its path. */
export function tree(listing: Listing): string {
  const children = new Map<string, Entry[]>(listing.filter(({ kind }) => kind === "dir").map(({ path }) => [path, []]));
  const top: Entry[] = [];
  for (const entry of listing) (children.get(entry.path.slice(0, -entry.name.length - 1)) ?? top).push(entry);
  const prefix = listing.path === "." ? 0 : listing.path.length + 1;
  const lines = [`${shown(listing.path)}/`];
  const add = (entry: Entry, indent: string, name: string) => {
    lines.push(indent + label(entry, name));
    for (const child of children.get(entry.path) ?? []) add(child, `${indent}  `, child.name);
  };
  for (const entry of top) add(entry, "  ", entry.path.slice(prefix));
  if (listing.truncated) lines.push("[more entries exist]");
  return lines.join("\n");
}
