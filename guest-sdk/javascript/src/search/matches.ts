// Matching lines. They cross as columns, since the bindings take far longer over a record than we do.

import type { MatchColumns, Run, StringLists } from "transom:fs/columns@0.1.0";

export const INSPECT = Symbol.for("nodejs.util.inspect.custom");

class Match {
  declare path: string;
  declare line: number;
  declare text: string;
  declare before: string[];
  declare after: string[];

  toString(): string {
    return `${this.path}:${this.line}:${this.text}`;
  }

  /** Only what a reader needs, as every byte printed is paid for. */
  [INSPECT](): object {
    const { path, line, text, before, after } = this;
    return { path, line, text, ...(before.length > 0 && { before }), ...(after.length > 0 && { after }) };
  }
}

const strings = (column: Run[]) => column.flatMap(({ text, count }) => (count === 1 ? [text] : text.split("\0")));

/** A 64-bit number is two of these, the low one first. */
const words = (column: Uint8Array) => new Uint32Array(column.slice().buffer);

function lists(column: StringLists | null): string[][] | undefined {
  if (!column) return undefined;
  const all = strings(column.strings);
  let end = 0;
  return Array.from(words(column.lengths), (length) => all.slice(end, (end += length)));
}

export function matches(all: MatchColumns): object[] {
  const [line, column, endLine, endColumn, textColumn] = [all.line, all.column, all.endLine, all.endColumn, all.textColumn].map(words);
  const [files, text, before, after] = [strings(all.files), strings(all.text), lists(all.before), lists(all.after)];
  const { clipped, lossy } = all;
  const rows: object[] = [];
  let row = 0;
  words(all.rowsInFile).forEach((count, file) => {
    for (const path = files[file], end = row + count; row < end; row++) {
      rows[row] = {
        __proto__: Match.prototype,
        path,
        line: line[2 * row] + line[2 * row + 1] * 0x1_0000_0000,
        column: column[row],
        endLine: endLine[2 * row] + endLine[2 * row + 1] * 0x1_0000_0000,
        endColumn: endColumn[row],
        text: text[row],
        textColumn: textColumn[row],
        before: before ? before[row] : [],
        after: after ? after[row] : [],
        clipped: clipped[row] === 1,
        lossy: lossy[row] === 1,
      };
    }
  });
  return rows;
}
