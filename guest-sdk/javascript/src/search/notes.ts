// This module says on stderr what a query skipped, where a script might otherwise take its answer for the whole truth.

import type { Skip } from "../../transom";
import type { Answer } from "../engine";
import { write } from "../stdio";

/** The skips that a script has no reason to expect. */
const UNEXPECTED = ["too-large", "unreadable"];
/** A script that searches in a loop would otherwise fill stderr with notes on its empty answers. */
const MOST_EXPLANATIONS = 10;

const explanations = new Set<string>();

export function resetNotes(): void {
  explanations.clear();
}

function describe({ reason, count, paths }: Skip): string {
  const named = paths.map((path) => JSON.stringify(path)).join(", ") + (count > paths.length ? ", ..." : "");
  return `transom: skipped ${count} as ${reason}: ${named}${reason === "ignored" ? "; pass { ignored: true } to include them" : ""}\n`;
}

/** Notes the unexpected skips. */
export function noting<A extends Answer<unknown>>(answer: A): A {
  for (const skip of answer.skipped) if (UNEXPECTED.includes(skip.reason)) write(2, describe(skip));
  return answer;
}

/** For an answer with no rows, also notes the other skips, each only once in a run. */
export function notingIfEmpty<A extends Answer<unknown>>(answer: A): A {
  if (answer.rows.length > 0) return noting(answer);
  for (const skip of answer.skipped) {
    if (UNEXPECTED.includes(skip.reason) || explanations.size >= MOST_EXPLANATIONS) continue;
    const explanation = describe(skip);
    if (!explanations.has(explanation)) write(2, explanation);
    explanations.add(explanation);
  }
  return noting(answer);
}
