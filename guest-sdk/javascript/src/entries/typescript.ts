import { transform } from "sucrase";
import { syntaxError } from "../errors";
import { run } from "../run";

/** Every line keeps its number. */
function strip(source: string, name: string): string {
  try {
    return transform(source, { transforms: ["typescript"], disableESTransforms: true }).code;
  } catch (error) {
    throw syntaxError(error, name);
  }
}

export const evaluate = (source: string, args: string[]): number => run(source, args, strip);
