// Errors, and stack traces that hold only the script's own lines.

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

/** The text of each script and module, as its author wrote it, by name. */
export const sources = new Map<string, string>();

/** An error with a `kind`, Node's `code` for that kind if it has one, and `facts`. */
export function failure(kind: string, message: string, facts: object = {}): Error {
  const code = "entryKind" in facts && facts.entryKind !== "dir" ? "ENOTSUP" : CODES[kind];
  return Object.assign(new Error(message), { kind }, code && { code }, facts);
}

/** A function that says why the sandbox cannot do its job. */
export const refusal = (name: string, why: string, code = "ENOSYS") =>
  function (): never {
    throw failure("unsupported", `${name} is not available: ${why}`, { code });
  };

const engineStack = Object.getOwnPropertyDescriptor(Error.prototype, "stack") as Required<PropertyDescriptor>;

function frames(stack: string): { call?: string; name: string; line: number; place: string }[] {
  return stack.split("\n").flatMap((text) => {
    const [, call, ...places] = FRAME.exec(text) ?? [];
    const [name, line, column] = places.filter((part) => part !== undefined);
    if (!sources.has(name)) return [];
    return { call: call?.startsWith("<") ? undefined : call, name, line: Number(line), place: `${name}:${line}:${column}` };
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

/** A syntax error that one of our parsers found. Lines count from 1, and columns from 0. */
export function syntaxError(error: unknown, name: string): unknown {
  const { loc, message } = error as Error & { loc?: { line: number; column: number } };
  if (!loc) return error;
  const ours = new SyntaxError(message.replace(/ \(\d+:\d+\)$/, ""));
  ours.stack = `SyntaxError: ${ours.message}\n    at ${name}:${loc.line}:${loc.column + 1}`;
  return ours;
}

/** What stderr gets for an error that nothing caught. */
export function describeUncaught(error: unknown): string {
  if (!(error instanceof Error)) return `Uncaught ${inspect(error)}\n`;
  const [top] = frames(String(error.stack));
  const line = top && sources.get(top.name)?.split(/\r?\n/)[top.line - 1]?.trim();
  const quoted = line ? `${top.name}:${top.line}\n  ${line.slice(0, LONGEST_LINE_SHOWN)}\n` : "";
  return `${quoted}${inspect(error)}\n`;
}
