// This module converts between JSON and the values that cross to a script, without changing any.
//
// `JSON.stringify` turns NaN into null and a Map into `{}`, and `JSON.parse` rounds a large integer. Here the
// first two are errors, and an integer past 2^53 is a BigInt in both directions.

import { randomUUID } from "node:crypto";

/** Starts a string that stands for a BigInt. No script can know it. */
const BIG = `${randomUUID()}:`;
const BIG_STRINGS = new RegExp(`"${BIG}(-?\\d+)"`, "g");
const TOKENS = /\\.|"|-?\d[\d.eE+-]*/g;
/** As in Python. Making a BigInt takes more than linear time, and a script chooses the digits. */
const MOST_DIGITS = 4300;

function withoutJsonForm(value: unknown): string | undefined {
  if (typeof value === "number") return Number.isFinite(value) ? undefined : String(value);
  if (typeof value === "function" || typeof value === "symbol") return `a ${typeof value}`;
  if (typeof value !== "object" || value === null || Array.isArray(value)) return undefined;
  const tag = Object.prototype.toString.call(value).slice("[object ".length, -1);
  return tag === "Object" ? undefined : `a ${tag}`;
}

/** `undefined` is null, or absent from an object. `what` names the value in an error. */
export function stringify(value: unknown, what: string): string {
  let hasBig = false;
  const text = JSON.stringify(value ?? null, (key, part) => {
    const fault = withoutJsonForm(part);
    if (fault) throw new TypeError(`${what}${key && ` at ${JSON.stringify(key)}`}: ${fault} has no JSON form`);
    if (typeof part !== "bigint") return part;
    hasBig = true;
    return BIG + part;
  });
  return hasBig ? text.replace(BIG_STRINGS, "$1") : text;
}

/** An integer of too many digits is a RangeError. */
export function parse(text: string): unknown {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  let isInString = false;
  const marked = text.replace(TOKENS, (token) => {
    if (token === '"') isInString = !isInString;
    const isBig = !isInString && /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token));
    if (isBig && token.length > MOST_DIGITS) throw new RangeError(`an integer can have at most ${MOST_DIGITS} digits`);
    return isBig ? `"${BIG}${token}"` : token;
  });
  return JSON.parse(marked, (_, part) =>
    typeof part === "string" && part.startsWith(BIG) ? BigInt(part.slice(BIG.length)) : part,
  );
}
