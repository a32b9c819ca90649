// This module makes one run of a script, in an instance that may have run others, and gives its exit status.

import path from "path-browserify";
import { compile } from "./compile";
import { bindGlobals, giveValue } from "./embedder";
import { engine } from "./engine";
import { describeUncaught, installStackTraces } from "./errors";
import { endRun, nextTick, runLoop, Timeout } from "./loop";
import { linkerOf, main, requireFrom, resetModules } from "./modules";
import { globals } from "./node/builtins";
import { console, resetConsole } from "./node/console";
import { fs } from "./node/fs";
import { announceExit, process, resetProcess } from "./node/process";
import { EventEmitter } from "./node/streams";
import { keptVariables } from "./repl";
import { resetNotes } from "./search/notes";
import { mute, write } from "./stdio";

/** Node's status for a top-level `await` that nothing can settle. */
const UNSETTLED = 13;
const NO_FILE = "<script>";

let runs = 0;
/** Where the first script lies. A repl's later scripts share its place. */
let home = `/${NO_FILE}`;

/** The names that a module has of its own, which for a script are globals. */
const scope = (file: string) => ({ module: main, exports: main.exports, require: requireFrom(file), __filename: file, __dirname: path.dirname(file) });

installStackTraces();
Math.random = engine.random;
for (const [name, value] of Object.entries({ ...globals, ...scope(home) })) {
  Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
}

/** Where the script is taken to lie: its own place if its name is a path in the workspace, or else the root. */
function place(name: string): string {
  if (name === NO_FILE) return `/${NO_FILE}`;
  return `/${!name.startsWith("/") && fs.existsSync(name) ? path.normalize(name) : path.basename(name)}`;
}

/** A last statement that sets a timer or a listener is there for its effect. */
const isShown = (result: unknown) => result !== undefined && !(result instanceof Timeout || result instanceof EventEmitter);

function report(error: unknown): void {
  try {
    write(2, describeUncaught(error));
  } catch {
    write(2, "Uncaught: a value that cannot be printed\n");
  }
}

function run(source: string, [name, ...args]: string[], role: "script" | "program", isTypeScript: boolean): number {
  runs++;
  let failed: { error: unknown } | undefined;
  let isSettled = false;
  try {
    const file = place(name);
    resetProcess(file, args);
    resetConsole();
    resetModules();
    resetNotes();
    // A later script may not do this, since an earlier one may have declared these names itself.
    if (runs === 1 && name !== NO_FILE) Object.assign(globalThis, scope((home = file)));
    const kept = keptVariables();
    // An input replaces a kept variable of its name, and a script may declare it again as it may one of those.
    const { names, valueLimit } = bindGlobals();
    const code = compile(source, runs > 1 ? `${name} #${runs}` : name, { role, isTypeScript, kept: [...kept, ...names] });
    // A script's code runs only in jobs, since only `runJobs` can catch its `process.exit`.
    nextTick(async () => {
      const result: unknown = await code(linkerOf(home, main)).call(globalThis);
      if (isShown(result)) {
        console.log(result);
        if (valueLimit !== undefined) giveValue(result, valueLimit);
      }
      isSettled = true;
    });
    runLoop();
    nextTick(announceExit, process.exitCode ?? 0);
    engine.runJobs();
  } catch (error) {
    failed = { error };
  }
  const exited = endRun();
  if (exited !== undefined) return exited & 0xff;
  if (failed) return report(failed.error), 1;
  if (!isSettled) return write(2, "The script awaits a promise that nothing can settle\n"), UNSETTLED;
  return (process.exitCode ?? 0) & 0xff;
}

/** Touches the memory that a short script needs, so that a spare instance has copied those pages of the snapshot. */
function rehearse(isTypeScript: boolean): number {
  mute(true);
  run("console.log(0)", [NO_FILE], "script", isTypeScript);
  runs = 0;
  return 0;
}

/** With no `args`, not even a name, this is the host's rehearsal, which must leave no trace. */
export const runScript = (source: string, args: string[], isTypeScript: boolean): number =>
  args.length === 0 ? rehearse(isTypeScript) : run(source, args, "script", isTypeScript);

export function runProgram(program: string | undefined, args: string[]): number {
  if (program !== undefined) return run(program, args, "program", false);
  write(2, "This component is an interpreter, and holds no program\n");
  return 1;
}
