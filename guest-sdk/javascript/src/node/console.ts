// This is `console`, which formats as Node's does.

import { format, inspect } from "../inspect";
import { nowMs } from "../loop";
import { write, type Output } from "../stdio";

let indent = "";
const counts = new Map<string, number>();
const stopwatches = new Map<string, number>();

export function resetConsole(): void {
  indent = "";
}

const printer = (output: Output) => (...values: unknown[]): void => {
  const text = values.length === 1 && typeof values[0] === "string" ? values[0] : format(...values);
  write(output, `${indent ? text.replace(/^/gm, indent) : text}\n`);
};
const [log, error] = [printer(1), printer(2)];

function table(data: unknown, only?: string[]): void {
  const isObject = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;
  if (!isObject(data)) return log(data);
  const entries: [unknown, unknown][] = data instanceof Map ? [...data] : Object.entries(data instanceof Set ? [...data] : data);
  const records = entries.map(([, row]) => (isObject(row) ? row : { Values: row }));
  const columns = only ?? [...new Set(records.flatMap(Object.keys))];
  const cell = (row: Record<string, unknown>, column: string) => (column in row ? inspect(row[column], { depth: 0, breakLength: Infinity }) : "");
  const rows = [["(index)", ...columns], ...records.map((row, at) => [String(entries[at][0]), ...columns.map((column) => cell(row, column))])];
  const widths = rows[0].map((_, at) => rows.reduce((most, row) => Math.max(most, row[at].length), 0));
  const rule = ([left, middle, right]: string) => left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  const [head, ...body] = rows.map((row) => `│ ${row.map((text, at) => text.padEnd(widths[at])).join(" │ ")} │`);
  log([rule("┌┬┐"), head, rule("├┼┤"), ...body, rule("└┴┘")].join("\n"));
}

function group(...label: unknown[]): void {
  if (label.length > 0) log(...label);
  indent += "  ";
}

const timeLog = (label = "default") => log(`${label}: ${(nowMs() - (stopwatches.get(label) ?? NaN)).toFixed(3)}ms`);

export const console = {
  log,
  info: log,
  debug: log,
  error,
  warn: error,
  table,
  group,
  groupCollapsed: group,
  groupEnd: () => void (indent = indent.slice(2)),
  dir: (value: unknown, options?: object) => log(inspect(value, options)),
  trace: (...values: unknown[]) => error(Object.assign(new Error(format(...values)), { name: "Trace" }).stack),
  assert: (holds: unknown, ...values: unknown[]) => void (holds || error(`Assertion failed${values.length > 0 ? `: ${format(...values)}` : ""}`)),
  count(label = "default"): void {
    counts.set(label, (counts.get(label) ?? 0) + 1);
    log(`${label}: ${counts.get(label)}`);
  },
  countReset: (label = "default") => void counts.delete(label),
  time: (label = "default") => void stopwatches.set(label, nowMs()),
  timeLog,
  timeEnd: timeLog,
};
