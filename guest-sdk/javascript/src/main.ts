// This is the entry to the runtime. The engine evaluates it once, before the snapshot is taken.

import { raised } from "./embedder";
import { engine } from "./engine";
import { failure, invalid, syntaxError, unknownOption } from "./errors";
import "./locale";
import { runProgram, runScript } from "./run";
import { Match, NO_LINES } from "./search/match";

/** tools/build.js fills these in. A command has a bundled program, and an interpreter has none. */
declare const PROGRAM: string | undefined;
declare const IS_TYPESCRIPT: boolean;

engine.register({
  run: (source, args) => (source === undefined ? runProgram(PROGRAM, args) : runScript(source, args, IS_TYPESCRIPT)),
  failure,
  raised,
  invalid,
  unknownOption,
  syntaxError,
  objectPrototype: Object.prototype,
  matchPrototype: Match.prototype,
  noLines: NO_LINES,
});
