"""The queries' pages, from the native module."""

import json
from collections.abc import Callable, Iterable
from itertools import repeat
from typing import Any

from . import _queries
from ._calls import stoppable
from ._native import Tenant
from ._queries import Page, Request, Skip


class Native:
    """The backend on the host. The native module answers any query by its name."""

    def __init__(self, tenant: Tenant) -> None:
        self._tenant = tenant

    def __getattr__(self, op: str) -> Callable[[Request], Any]:
        if op.startswith("_"):
            raise AttributeError(op)
        return lambda request: stoppable(self._tenant.ask, op, json.dumps(request))


def page(
    row_class: str | None,
    rows: Iterable[Any],
    truncated: bool,
    next_cursor: str | None,
    skipped: list[tuple[str, int, list[str]]],
    hint: str | None,
) -> Page:
    """The native module calls this, with rows that are paths or else plain tuples for `row_class`."""
    typed = map(tuple.__new__, repeat(getattr(_queries, row_class)), rows) if row_class else rows
    return Page(typed, truncated, next_cursor, [Skip(*skip) for skip in skipped], hint)


def error(kind: str, message: str, facts: str) -> Exception:
    """The native module calls this, with an error's facts as JSON."""
    return _queries.exception(kind, message, **json.loads(facts))
