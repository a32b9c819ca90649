// This module makes errors, and gives them stack traces that hold only the script's own lines.

import type { Insertion } from "./engine";
import { inspect } from "./inspect";

const CODES: Record<string, string> = {
  "not-found": "ENOENT",
  "not-a-directory": "ENOTDIR",
  "not-a-file": "EISDIR",
  "access-denied": "EACCES",
  "outside-root": "EACCES",
  "timed-out": "ETIMEDOUT",
};
const FRAMES_SHOWN = 10;
const LONGEST_LINE_SHOWN = 200;
const FRAME = /^ {4}at (?:(.*?) \((.*):(\d+):(\d+)\)|(.*):(\d+):(\d+))$/;

export interface Source {
  /** As its author wrote it. */
  text: string;
  /** Where the code that runs is longer, which moves the columns that the engine reports. */
  insertions: Insertion[];
}

/** Each script and module, by name. */
export const sources = new Map<string, Source>();

/** An error with a `kind`, Node's `code` for that kind if it has one, and `facts`. */
export function failure(kind: string, message: string, facts: object = {}): Error {
  const code = "entryKind" in facts && facts.entryKind !== "dir" ? "ENOTSUP" : CODES[kind];
  return Object.assign(new Error(message), { kind }, code && { code }, facts);
}

export const invalid = (field: string, needs: string, value: unknown): Error =>
  failure("invalid-request", `${field} must be ${needs}, not ${inspect(value, { depth: 0, maxStringLength: 80 })}`, { field });

export const unknownOption = (field: string, known: string[]): Error =>
  failure("invalid-request", `there is no option ${JSON.stringify(field)}; the options are ${known.join(", ")}`, { field });

/** A function that says why the sandbox cannot do its job. */
export const refusal = (name: string, why: string, code = "ENOSYS") =>
  function (): never {
    throw failure("unsupported", `${name} is not available: ${why}`, { code });
  };

const engineStack = Object.getOwnPropertyDescriptor(Error.prototype, "stack") as Required<PropertyDescriptor>;

function writtenColumn({ insertions }: Source, line: number, column: number): number {
  const before = insertions.filter((insertion) => insertion[0] === line && insertion[1] < column);
  return before.reduce((written, [, start, width]) => written - Math.min(width, column - start), column);
}

function frames(stack: string): { call?: string; name: string; line: number; place: string }[] {
  return stack.split("\n").flatMap((text) => {
    const [, call, ...places] = FRAME.exec(text) ?? [];
    const [name, line, column] = places.filter((part) => part !== undefined);
    const source = sources.get(name);
    if (!source) return [];
    const place = `${name}:${line}:${writtenColumn(source, Number(line), Number(column))}`;
    return { call: call?.startsWith("<") ? undefined : call, name, line: Number(line), place };
  });
}

/** Makes `error.stack` read as Node's does: the message, then the calls. */
export function installStackTraces(): void {
  // The most that QuickJS records. Ours are dropped from them.
  Error.stackTraceLimit = 64;
  Object.defineProperty(Error.prototype, "stack", {
    ...engineStack,
    get(this: Error): unknown {
      const stack: unknown = engineStack.get.call(this);
      if (typeof stack !== "string" || !(stack === "" || stack.startsWith("    at "))) return stack;
      const calls = frames(stack).map(({ call, place }) => `\n    at ${call ? `${call} (${place})` : place}`);
      return Error.prototype.toString.call(this) + calls.slice(0, FRAMES_SHOWN).join("");
    },
  });
}

/** A syntax error that the engine's parser found. */
export function syntaxError(message: string, name: string, line: number, column: number): Error {
  const error = new SyntaxError(message);
  error.stack = `SyntaxError: ${message}\n    at ${name}:${line}:${column}`;
  return error;
}

/** What stderr gets for an error that nothing caught. */
export function describeUncaught(error: unknown): string {
  if (!(error instanceof Error)) return `Uncaught ${inspect(error)}\n`;
  const [top] = frames(String(error.stack));
  const line = top && sources.get(top.name)?.text.split(/\r?\n/)[top.line - 1]?.trim();
  const quoted = line ? `${top.name}:${top.line}\n  ${line.slice(0, LONGEST_LINE_SHOWN)}\n` : "";
  return `${quoted}${inspect(error)}\n`;
}
