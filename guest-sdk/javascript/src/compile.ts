// This module turns the text of a script or a module into a function, and records it for stack traces.

import { engine, type Role } from "./engine";
import { sources, type Source } from "./errors";

interface Options {
  role: Role;
  isTypeScript: boolean;
  /** The variables that a repl holds from earlier scripts. */
  kept?: string[];
}

/** Gives a function that takes the linker and, for a module, its own names. What that returns is the code. */
export function compile(text: string, name: string, { role, isTypeScript, kept = [] }: Options): (...scope: unknown[]) => () => unknown {
  const source: Source = { text, insertions: [] };
  sources.set(name, source);
  const { code, insertions } = engine.wrap(isTypeScript ? engine.stripTypes(text, name) : text, name, role, kept);
  source.insertions = insertions;
  return engine.evaluate(code, name);
}
