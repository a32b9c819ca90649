// This is the part of `node:util` that scripts and packages use most.

import { format, formatWithOptions, inspect, stripVTControlCharacters } from "../inspect";
import { TextDecoder, TextEncoder } from "../text";
import { isDeepStrictEqual } from "./values";

interface Class { prototype: object }

const promisify = (operation: (...args: unknown[]) => void) => (...args: unknown[]) =>
  new Promise((resolve, reject) => operation(...args, (error: unknown, value: unknown) => (error ? reject(error) : resolve(value))));

function inherits(child: Class, parent: Class): void {
  Object.defineProperty(child, "super_", { value: parent, writable: true, configurable: true });
  Object.setPrototypeOf(child.prototype, parent.prototype);
}

export const util = {
  format,
  formatWithOptions,
  inspect,
  stripVTControlCharacters,
  promisify,
  inherits,
  isDeepStrictEqual,
  TextDecoder,
  TextEncoder,
  // A script has no environment to ask for a log, and no use for a package's warnings.
  debuglog: () => () => undefined,
  deprecate: <T>(operation: T): T => operation,
};
