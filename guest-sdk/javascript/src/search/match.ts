// This module says how a row of `grep` prints. The engine makes the rows, with this class's prototype.

export const INSPECT = Symbol.for("nodejs.util.inspect.custom");

/** The `before` and `after` of every match with no context, which saves making two arrays a row. */
export const NO_LINES: readonly string[] = Object.freeze([]);

export class Match {
  declare path: string;
  declare line: number;
  declare text: string;
  declare before: readonly string[];
  declare after: readonly string[];

  toString(): string {
    return `${this.path}:${this.line}:${this.text}`;
  }

  /** Only what a reader needs, as every byte printed is paid for. */
  [INSPECT](): object {
    const { path, line, text, before, after } = this;
    return { path, line, text, ...(before.length > 0 && { before }), ...(after.length > 0 && { after }) };
  }
}
