// This module has the one class of error that queries, runs and opening reject with.

import type { Failed } from "./native";

/** What an entry is. A symlink is never taken for its target. */
export type Kind = "file" | "dir" | "symlink" | "other";

export type ErrorKind =
  | "not-found"
  | "not-a-directory"
  | "not-a-file"
  | "not-text"
  | "access-denied"
  | "outside-root"
  | "invalid-pattern"
  | "invalid-request"
  | "limit-exceeded"
  | "timed-out"
  | "cancelled"
  | "closed"
  | "other";

/** Why a request failed. Which facts it has depends on its `kind`. */
export class TransomError extends Error {
  readonly kind: ErrorKind;
  declare readonly path?: string;
  /** Of `not-found`: the nearest directory that exists. */
  declare readonly nearest?: string;
  /** Of `not-a-file`: what it is instead. */
  declare readonly entryKind?: Kind;
  /** Of `access-denied`: the policy's reason. */
  declare readonly reason?: string;
  /** Of `invalid-pattern`: where the fault is, in characters from 1. */
  declare readonly position?: number | null;
  /** Of `invalid-request`. */
  declare readonly field?: string;
  /** Of `limit-exceeded`: what the limit counts, and the most that it allows. */
  declare readonly limit?: string;
  declare readonly value?: number;

  constructor(kind: ErrorKind, message: string, facts: object = {}) {
    super(message);
    this.kind = kind;
    Object.assign(this, facts);
  }

  static {
    this.prototype.name = "TransomError";
  }
}

/** @internal */
export function invalid(field: string, reason: string): TransomError {
  return new TransomError("invalid-request", `invalid ${JSON.stringify(field)}: ${reason}`, { field });
}

/** @internal The library's result, unless it is a failure. */
export function unwrap<T>(outcome: T | Failed): T {
  if (typeof outcome !== "object" || outcome === null || !("failure" in outcome)) return outcome;
  const { kind, message, facts } = JSON.parse(outcome.failure);
  throw new TransomError(kind, message, facts);
}
