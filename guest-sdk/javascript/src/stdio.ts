// The standard streams. Nothing is buffered, so what was printed survives a timeout.

import stderr from "wasi:cli/stderr@0.2.12";
import stdin from "wasi:cli/stdin@0.2.12";
import stdout from "wasi:cli/stdout@0.2.12";
import { concat, encode } from "./text";

/** The most that WASI writes in one blocking call. */
const WRITE_BYTES = 4096;
const READ_BYTES = 65536n;

export type Output = 1 | 2;
const outputs: Partial<Record<Output, WasiOutput>> = {};
let isMuted = false;

/** A promise's executor catches even `process.exit`; what runs after that must leave no trace. */
export function mute(muted: boolean): void {
  isMuted = muted;
}

export function write(output: Output, data: string | Uint8Array): void {
  if (isMuted) return;
  const stream = (outputs[output] ??= output === 1 ? stdout.getStdout() : stderr.getStderr());
  const bytes = typeof data === "string" ? encode(data) : data;
  for (let at = 0; at < bytes.length; at += WRITE_BYTES) stream.blockingWriteAndFlush(bytes.subarray(at, at + WRITE_BYTES));
}

/** All that is left of standard input. */
export function readInput(): Uint8Array {
  const stream = stdin.getStdin();
  const parts: Uint8Array[] = [];
  try {
    for (;;) parts.push(stream.blockingRead(READ_BYTES));
  } catch (error) {
    if ((error as WitFailure<{ tag: string }>).payload?.tag !== "closed") throw error;
    return concat(parts);
  } finally {
    stream[Symbol.dispose]();
  }
}
