// This module has the verdicts, and turns the options that opening and narrowing share into the library's.

import { whenSettled, type Callbacks } from "./callbacks";
import * as check from "./checks";
import type { Kind } from "./errors";
import { parse } from "./json";

/** What a hook says of an entry: `ALLOW`, `HIDE` or `deny(reason)`. */
export class Verdict {
  readonly #json: string;

  /** @internal */
  constructor(verdict: "allow" | "hide" | { deny: string }) {
    this.#json = JSON.stringify(verdict);
  }

  /** @internal Anything but a verdict fails the query, so that a forgotten `return` allows nothing. */
  static jsonOf(given: unknown): string {
    if (given instanceof Verdict) return given.#json;
    throw check.mistyped("what fsAccess returns", "ALLOW, HIDE or deny(reason)", given);
  }
}

/** The entry is visible and readable. */
export const ALLOW = new Verdict("allow");
/** The entry is absent. */
export const HIDE = new Verdict("hide");

/** The name is visible and the content is not. Callers see the reason. */
export function deny(reason: string): Verdict {
  return new Verdict({ deny: String(reason).toWellFormed() });
}

/** A line of the audit log, with the log's own names. */
export interface AuditEvent {
  time: string;
  by: "client" | "guest";
  label?: string;
  /** The id of the run that it is, or that it is a part of. */
  run?: string;
  request: { op: string } & Record<string, unknown>;
  outcome: string;
  duration_ms: number;
  refused: string[];
}

/** The options that both a workspace and a narrowed view take. */
export interface ViewOptions {
  /** Globs of entries to treat as absent. */
  hide?: string | Iterable<string>;
  /** Globs of entries whose names show and whose content does not. */
  deny?: string | Iterable<string>;
  /** Gives a verdict on each entry that a query reaches, once. It must not query its own view. */
  fsAccess?: (path: string, kind: Kind) => Verdict | PromiseLike<Verdict>;
  /** A component that gives verdicts. */
  policy?: string | URL;
  /** The most time for any query or run. */
  timeoutMs?: number;
  /** The most bytes for any run. */
  memory?: number;
  /** Names the view in its audit events. */
  label?: string;
  /** Gets each event. If it throws or rejects, the request's answer is withheld. */
  audit?: (event: AuditEvent) => unknown;
}

/** @internal */
export const VIEW_CHECKS = {
  hide: check.listOf(check.text),
  deny: check.listOf(check.text),
  fsAccess: check.callable,
  policy: check.hostPath,
  timeoutMs: check.milliseconds,
  memory: check.wholeNumber(0),
  label: check.text,
  audit: check.callable,
} satisfies Record<keyof ViewOptions, unknown>;

/** @internal Checked options, with their functions added to `callbacks`. */
export function withCallbacks(options: check.Checked<typeof VIEW_CHECKS>, callbacks: Callbacks): object {
  const { fsAccess, audit } = options;
  return {
    ...options,
    fsAccess: fsAccess && callbacks.add((json) => whenSettled(fsAccess(...JSON.parse(json)), Verdict.jsonOf)),
    audit: audit && callbacks.add((json) => whenSettled(audit(parse(json)), () => "")),
  };
}
