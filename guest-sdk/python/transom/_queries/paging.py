"""Gathers every page of an answer."""

import gc
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

from .arguments import Request
from .errors import exception
from .notes import note_skips
from .rows import Rows, Skip

_Rows = TypeVar("_Rows", bound=Rows[Any])

_REASONS = [
    *("binary", "denied", "ignored", "symlink", "too-large"),
    *("unreadable", "bad-name", "not-utf8", "other"),
]
_SKIP_PATHS = 5


class Page(NamedTuple):
    """What one call to a backend gives."""

    rows: Iterable[Any]
    truncated: bool
    next_cursor: str | None
    skipped: list[Skip]
    hint: str | None


def gather(rows: _Rows, page: Page, request: Request, fetch: Callable[[Request], Page]) -> _Rows:
    """Fills `rows` from `page` and those after it, up to the request's limit."""
    limit = request["limit"]
    while True:
        earlier = len(rows)
        _extend(rows, page.rows)
        rows.truncated, rows.next_cursor, rows.hint = page.truncated, page.next_cursor, rows.hint or page.hint
        if page.skipped:
            rows.skipped = _merged(rows.skipped + page.skipped)
        if not page.truncated or 0 < limit <= len(rows):
            break
        if page.next_cursor is None or len(rows) == earlier:
            raise exception("other", "the answer was cut, and cannot be resumed")
        page = fetch(
            request | {"cursor": page.next_cursor, "offset": 0, "limit": limit and limit - len(rows)}
        )
    note_skips(rows)
    return rows


def _extend(rows: list[Any], more: Iterable[Any]) -> None:
    """Rows hold no cycles, and looking for some would take longer than making the rows."""
    if not gc.isenabled():
        # Perhaps only for another thread's rows. To turn it off here could leave it off.
        rows.extend(more)
        return
    gc.disable()
    try:
        rows.extend(more)
    finally:
        gc.enable()


def _merged(skips: list[Skip]) -> list[Skip]:
    merged: dict[str, Skip] = {}
    for reason, count, paths in skips:
        known = merged.get(reason, Skip(reason, 0, []))
        in_order = sorted(known.paths + paths, key=lambda path: path.split("/"))
        merged[reason] = Skip(reason, known.count + count, in_order[:_SKIP_PATHS])
    return [merged[reason] for reason in _REASONS if reason in merged]
