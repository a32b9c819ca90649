"""Says on stderr what a query skipped, where its answer might otherwise be taken for the whole truth."""

import sys
from typing import Any

from .rows import Listing, Rows, Skip

#: Skips that nobody asked for, and that may have changed the answer.
_SURPRISES = {"too-large": "too large", "unreadable": "unreadable"}
#: A script that searches in a loop would otherwise fill stderr with notes on its empty answers.
_MOST_EXPLANATIONS = 10

#: None outside a script, where a program has `.skipped` and wants a quiet stderr.
_explanations: set[str] | None = None


def explain_empty_answers() -> None:
    """Starts a script's run, in which each explanation is given once."""
    global _explanations
    _explanations = set()


def note_skips(rows: Rows[Any]) -> None:
    for skip in rows.skipped:
        if skip.reason in _SURPRISES:
            print(_describe(skip), file=sys.stderr)
        elif not rows and not isinstance(rows, Listing):
            _explain(_describe(skip))


def _explain(explanation: str) -> None:
    if (
        _explanations is not None
        and len(_explanations) < _MOST_EXPLANATIONS
        and explanation not in _explanations
    ):
        _explanations.add(explanation)
        print(explanation, file=sys.stderr)


def _describe(skip: Skip) -> str:
    reason, count, paths = skip
    named = ", ".join(map(repr, paths)) + (", ..." if count > len(paths) else "")
    advice = "; pass ignored=True to include them" if reason == "ignored" else ""
    return f"transom: skipped {count} as {_SURPRISES.get(reason, reason)}: {named}{advice}"
