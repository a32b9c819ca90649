// This module writes the standard streams. Nothing is buffered, so what was printed survives a timeout.

import { engine } from "./engine";
import { wellFormed } from "./text";

export type Output = 1 | 2;
let isMuted = false;

/** A promise's executor catches even `process.exit`; what runs after that must leave no trace. */
export function mute(muted: boolean): void {
  isMuted = muted;
}

export function write(output: Output, data: string | Uint8Array): void {
  if (!isMuted) engine.write(output, wellFormed(data));
}

/** All that is left of standard input. */
export const { readInput } = engine;
