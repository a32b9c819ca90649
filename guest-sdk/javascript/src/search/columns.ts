// Rows from columns. They cross so, since the bindings take far longer over a record than we do.

import type { CountColumns, EntryColumns, MatchColumns, OptionalNumbers, Run, StringLists } from "transom:fs/columns@0.1.0";
import type { Entry } from "../../transom";

export const INSPECT = Symbol.for("nodejs.util.inspect.custom");

const KINDS = ["file", "dir", "symlink", "other"] as const;
/** The `before` and `after` of every match with no context, which saves making two arrays a row. */
const NO_LINES: readonly string[] = Object.freeze([]);

export const strings = (column: Run[]) => column.flatMap(({ text, count }) => (count === 1 ? [text] : text.split("\0")));

const words = (column: Uint8Array) => new Uint32Array(column.slice().buffer);

/** A column of 64-bit numbers. Each is two words, the low one first, and only the high one has a sign. */
function numbers(column: Uint8Array): number[] {
  const low = words(column);
  const high = new Int32Array(low.buffer);
  const all: number[] = [];
  for (let at = 0, end = low.length; at < end; at += 2) all[at >> 1] = high[at + 1] ? low[at] + high[at + 1] * 0x1_0000_0000 : low[at];
  return all;
}

function optionalNumbers({ values, absent }: OptionalNumbers): (number | undefined)[] {
  const all: (number | undefined)[] = numbers(values);
  words(absent).forEach((row) => (all[row] = undefined));
  return all;
}

function lists(column: StringLists | null): string[][] | undefined {
  if (!column) return undefined;
  const all = strings(column.strings);
  let end = 0;
  return Array.from(words(column.lengths), (length) => all.slice(end, (end += length)));
}

class Match {
  declare path: string;
  declare line: number;
  declare column: number;
  declare endLine: number;
  declare endColumn: number;
  declare text: string;
  declare textColumn: number;
  declare before: readonly string[];
  declare after: readonly string[];
  declare clipped: boolean;
  declare lossy: boolean;

  toString(): string {
    return `${this.path}:${this.line}:${this.text}`;
  }

  /** Only what a reader needs, as every byte printed is paid for. */
  [INSPECT](): object {
    const { path, line, text, before, after } = this;
    return { path, line, text, ...(before.length > 0 && { before }), ...(after.length > 0 && { after }) };
  }
}

export function matches(all: MatchColumns): object[] {
  const [column, endColumn, textColumn] = [all.column, all.endColumn, all.textColumn].map(words);
  const [line, endLine] = [numbers(all.line), numbers(all.endLine)];
  const [files, text, before, after] = [strings(all.files), strings(all.text), lists(all.before), lists(all.after)];
  const [{ clipped, lossy }, counts, rows] = [all, words(all.rowsInFile), [] as Match[]];
  for (let file = 0, row = 0; file < counts.length; file++) {
    for (const path = files[file], end = row + counts[file]; row < end; row++) {
      const match = (rows[row] = new Match());
      match.path = path;
      match.line = line[row];
      match.column = column[row];
      match.endLine = endLine[row];
      match.endColumn = endColumn[row];
      match.text = text[row];
      match.textColumn = textColumn[row];
      match.before = before ? before[row] : NO_LINES;
      match.after = after ? after[row] : NO_LINES;
      match.clipped = clipped[row] === 1;
      match.lossy = lossy[row] === 1;
    }
  }
  return rows;
}

export function counts(all: CountColumns): object[] {
  const count = numbers(all.count);
  return strings(all.path).map((path, row) => ({ path, count: count[row] }));
}

export function entries(all: EntryColumns): Entry[] {
  const [paths, sizes, times, kinds] = [strings(all.path), optionalNumbers(all.size), optionalNumbers(all.modifiedMs), all.kind];
  const rows: Entry[] = [];
  for (let row = 0, end = paths.length; row < end; row++) {
    const path = paths[row];
    const entry: Entry = (rows[row] = { path, name: path.slice(path.lastIndexOf("/") + 1), kind: KINDS[kinds[row]] });
    if (sizes[row] !== undefined) entry.size = sizes[row];
    if (times[row] !== undefined) entry.modifiedMs = times[row];
  }
  for (const [row, target] of all.target) rows[row].target = target;
  for (const [row, reason] of all.denied) rows[row].denied = reason;
  return rows;
}
