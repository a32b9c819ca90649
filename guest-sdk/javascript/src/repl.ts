// This module carries a script's top-level variables over to the next script of a repl.
//
// The variables are local to the script's function, which hands over a reader and a writer for each.
// Nothing more is done unless another script follows. Each then becomes a global with a getter and a setter.

type Write = (value: unknown) => unknown;
export type Variable = [name: string, read: () => unknown, write: Write];

let listLatest: (() => Variable[]) | undefined;
/** Several scripts have a variable of one name if each declared a function of that name. */
const writers = new Map<string, Write[]>();

/** What a script calls as it starts. */
export const variables = {
  keep(list: () => Variable[]): void {
    listLatest = list;
  },
  assign(name: string, value: unknown): void {
    Reflect.set(globalThis, name, value);
  },
};

const constant = (value: unknown) => () => value;

function succeeds(attempt: () => unknown): boolean {
  try {
    return attempt(), true;
  } catch {
    return false;
  }
}

function publish([name, read, write]: Variable): void {
  const earlier = writers.get(name) ?? [];
  writers.set(name, [...earlier, write]);
  let current = read;
  // If the declaration failed, as `const glob = glob("*")` does, the name keeps the meaning that it had.
  if (!succeeds(read)) succeeds(() => name in globalThis && (current = constant(Reflect.get(globalThis, name))));
  Reflect.defineProperty(globalThis, name, {
    configurable: true,
    get: () => current(),
    set(value: unknown): void {
      for (const writeEarlier of earlier) succeeds(() => writeEarlier(value));
      // A variable that stayed a `const` refuses, and then the global holds the value itself.
      current = succeeds(() => write(value)) ? read : constant(value);
    },
  });
}

/** Makes globals of the latest script's variables, and names all that are kept. */
export function keptVariables(): string[] {
  listLatest?.().forEach(publish);
  listLatest = undefined;
  return [...writers.keys()];
}
