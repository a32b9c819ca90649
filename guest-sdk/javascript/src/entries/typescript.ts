import { transform } from "sucrase";
import { syntaxError } from "../errors";
import { run } from "../run";

const namespaces = (code: string) => code.match(/(?<!\bdeclare\s+)\bnamespace\s+[\w$.]+\s*\{/g)?.length ?? 0;

/** Every line keeps its number. */
function strip(source: string, name: string): string {
  let code;
  try {
    ({ code } = transform(source, { transforms: ["typescript"], disableESTransforms: true }));
  } catch (error) {
    throw syntaxError(error, name);
  }
  // The library takes one for a type, and drops its code.
  if (source.includes("namespace") && namespaces(code) < namespaces(source)) {
    throw new SyntaxError("a namespace is not supported; use an object, or `declare` one that holds only types");
  }
  return code;
}

export const evaluate = (source: string, args: string[]): number => run(source, args, strip);
