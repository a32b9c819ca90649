// One run of a script, in an instance that may have run others.

import path from "path-browserify";
import { evaluateExpression, evaluateScript, lexicals, prepare, runJobs } from "./engine";
import { describeUncaught, installStackTraces, sources } from "./errors";
import { endRun, nextTick, runLoop, Timeout } from "./loop";
import { main, moduleScope, resetModules, type Strip } from "./modules";
import { globals } from "./node/builtins";
import { console, resetConsole } from "./node/console";
import { fs } from "./node/fs";
import { announceExit, process, resetProcess } from "./node/process";
import { EventEmitter } from "./node/streams";
import { write } from "./stdio";
import { endsInExpression, linked, redeclaring } from "./syntax";

/** Node's status for a top-level `await` that nothing can settle. */
const UNSETTLED = 13;
const NO_FILE = "<script>";

const global = globalThis as Record<string, unknown>;
let runs = 0;

installStackTraces();
for (const [name, value] of Object.entries({ ...globals, ...moduleScope(`/${NO_FILE}`, main) })) {
  Object.defineProperty(global, name, { value, writable: true, configurable: true });
}
delete global.__cqjs;
delete global.wit;

/** Moves what earlier scripts declared with `const`, `let` and `class` to where it can be declared again. */
function releaseLexicals(): void {
  const held = lexicals();
  for (const name of Object.getOwnPropertyNames(held)) {
    try {
      const value = evaluateExpression(name, "");
      Object.defineProperty(global, name, { value, writable: true, configurable: true });
    } catch {
      // Its script failed before giving it a value.
    }
    delete held[name];
  }
}

/** A global `var` or `function` can never be removed, and forbids a `const` of its name. */
function allowingRedeclaration(code: string, name: string): string {
  const taken = Object.keys(global).filter((key) => !Object.getOwnPropertyDescriptor(global, key)?.configurable && code.includes(key));
  return taken.length > 0 ? redeclaring(code, name, taken) : code;
}

/** Where the script is taken to lie: its own place if its name is a path in the workspace, or else the root. */
function place(name: string): string {
  return `/${name !== NO_FILE && !name.startsWith("/") && fs.existsSync(name) ? path.normalize(name) : path.basename(name)}`;
}

function start(source: string, name: string, strip?: Strip): Promise<void> {
  sources.set(name, source);
  let code = linked(strip ? strip(source, name) : source, name);
  if (runs > 1) {
    releaseLexicals();
    code = allowingRedeclaration(code, name);
  }
  return evaluateScript(code, name).then(async ({ value }) => {
    if (value === undefined || !endsInExpression(code, name)) return;
    const result = await value;
    if (result !== undefined && !(result instanceof Timeout || result instanceof EventEmitter)) console.log(result);
  });
}

/** Runs `source` and gives its exit status. */
export function run(source: string, [name, ...args]: string[], strip?: Strip): number {
  // With no name, this is the host's rehearsal of a spare instance, which must leave no trace.
  if (name === undefined) return 0;
  prepare();
  runs++;
  let failed: { error: unknown } | undefined;
  let isSettled = false;
  try {
    const file = place(name);
    resetProcess(file, args);
    resetConsole();
    resetModules(strip);
    // A repl's scripts share one place, and may have declared these names themselves.
    if (runs === 1 && name !== NO_FILE) Object.assign(global, moduleScope(file, main));
    start(source, runs > 1 ? `${name} #${runs}` : name, strip).then(() => (isSettled = true));
    runLoop();
    // As a job, since only the engine's caller can catch a listener's `process.exit`.
    nextTick(announceExit, process.exitCode ?? 0);
    runJobs();
  } catch (error) {
    failed = { error };
  }
  const exited = endRun();
  if (exited !== undefined) return exited & 0xff;
  if (failed) return report(failed.error), 1;
  if (!isSettled) return write(2, "The script awaits a promise that nothing can settle\n"), UNSETTLED;
  return (process.exitCode ?? 0) & 0xff;
}

function report(error: unknown): void {
  try {
    write(2, describeUncaught(error));
  } catch {
    write(2, "Uncaught: a value that cannot be printed\n");
  }
}
