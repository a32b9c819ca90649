// Serves `transom call`'s requests through the package, so that the contract's cases can run on it.
//
// Each query comes with all its fields. The answer has those that the package's rows carry, and marks the
// rest as unknown.

import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { TransomError, Workspace } from "transom";

const UNKNOWN = "$UNKNOWN";

const renamed = (object, rename) => Object.fromEntries(Object.entries(object).map(([name, value]) => [rename(name), value]));
const camelCase = (object) => renamed(object, (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase()));
const snakeCase = (object) => renamed(object, (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));

function page(rows, fields) {
  const { truncated, nextCursor, skipped, hint } = rows;
  const paging = { appliedLimit: UNKNOWN, appliedOffset: UNKNOWN, nextOffset: UNKNOWN };
  return snakeCase({ ...fields, ...paging, truncated, nextCursor, hint, skipped: skipped.length > 0 ? skipped : null });
}

const ANSWERS = {
  async glob(ws, { pattern, ...options }) {
    const rows = await ws.glob(pattern, options);
    return page(rows, { filenames: rows, numFiles: rows.length });
  },
  async grep(ws, { pattern, paths, ...options }) {
    const wantsLines = options.context || options.before || options.after || options.onlyMatching;
    const mode = options.outputMode ?? (wantsLines ? "content" : "files_with_matches");
    const rows = await ws.grep(pattern, { ...options, path: paths ?? options.path, outputMode: mode });
    if (mode.startsWith("files")) return page(rows, { mode, filenames: rows, numFiles: rows.length });
    return page(rows, { mode, [mode === "count" ? "counts" : "matches"]: rows.map(snakeCase) });
  },
  async ls(ws, { paths, ...options }) {
    const listings = await ws.ls(paths.length > 0 ? paths : ["."], options);
    return { listings: listings.map((rows) => page(rows, { path: rows.path, entries: rows.map(snakeCase) })) };
  },
  async outline(ws, options) {
    const rows = await ws.outline({ ...options, path: options.path.length > 0 ? options.path : "." });
    return page(rows, { symbols: rows.map(snakeCase) });
  },
  read: async (ws, { path, tail, ...options }) => snakeCase(await ws.readPage(path, tail ? { ...options, line: -tail } : options)),
  run: async (ws, { code, wasm, ...options }) => snakeCase(await ws.run(code ?? Buffer.from(wasm, "base64"), options)),
};

const many = { type: "string", multiple: true };
const { root, mount, ...rules } = parseArgs({
  options: { root: { type: "string" }, hide: many, deny: many, allow: many, mount: many },
}).values;
const mounts = mount && Object.fromEntries(mount.map((flag) => flag.split("=")));
const ws = await Workspace.open(root || null, { ...rules, mounts });

for await (const line of createInterface({ input: process.stdin })) {
  const { op, ...request } = JSON.parse(line);
  try {
    console.log(JSON.stringify([true, await ANSWERS[op](ws, camelCase(request)), null]));
  } catch (error) {
    if (!(error instanceof TransomError)) throw error;
    console.log(JSON.stringify([false, error.message, error.kind]));
  }
}
