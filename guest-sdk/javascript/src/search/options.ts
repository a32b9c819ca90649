// Checks a script's options, since a value of the wrong type would trap in the bindings.

import { inspect } from "../inspect";
import { failure } from "../errors";

const MAX_U32 = 0xffffffff;

/** Turns what a script gave, or `undefined`, into what WIT takes. */
type Field<T> = (value: unknown, name: string) => T;

export function invalid(field: string, needs: string, value: unknown): never {
  throw failure("invalid-request", `${field} must be ${needs}, not ${inspect(value, { depth: 0, maxStringLength: 80 })}`, { field });
}

export const text: Field<string> = (value, name) =>
  typeof value === "string" && value.isWellFormed() ? value : invalid(name, "a string of whole characters", value);

export const optional = <T>(field: Field<T>): Field<T | undefined> => (value, name) =>
  value === undefined ? undefined : field(value, name);

export const texts: Field<string[]> = (value = [], name) => [value].flat().map((item) => text(item, name));

export const flag = (usual = false): Field<boolean> => (value = usual, name) =>
  typeof value === "boolean" ? value : invalid(name, "true or false", value);

const whole = (most: number): Field<number> => (value = 0, name) =>
  typeof value === "number" && value >= 0 && (Number.isInteger(value) || value === Infinity)
    ? Math.min(value, most)
    : invalid(name, "a whole number that is not negative", value);

export const small = whole(MAX_U32);
export const large = whole(Number.MAX_SAFE_INTEGER);

/** A case of an enum, whose words may be joined by `_` or `-`, or in camelCase. The first is the default. */
export const oneOf = (...cases: string[]): Field<string> => (value = cases[0], name) => {
  const spelled = typeof value === "string" ? value.replace(/_|(?=[A-Z])/g, "-").toLowerCase() : "";
  return cases.includes(spelled) ? spelled : invalid(name, `one of ${cases.join(", ").replaceAll("-", "_")}`, value);
};

export function parse<F extends Record<string, Field<unknown>>>(fields: F, options: unknown): { [N in keyof F]: ReturnType<F[N]> } {
  const given = (options ?? {}) as Record<string, unknown>;
  if (typeof given !== "object" || Array.isArray(given)) invalid("options", "an object", options);
  for (const field of Object.keys(given)) {
    if (!Object.hasOwn(fields, field)) {
      throw failure("invalid-request", `there is no option ${JSON.stringify(field)}; the options are ${Object.keys(fields).join(", ")}`, { field });
    }
  }
  const parsed: Record<string, unknown> = {};
  for (const name in fields) parsed[name] = fields[name](given[name] ?? undefined, name);
  return parsed as { [N in keyof F]: ReturnType<F[N]> };
}
