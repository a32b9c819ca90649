"""The queries' pages, from the native module."""

import json
from itertools import repeat
from typing import Any

from ._calls import stoppable
from ._native import View
from ._queries import Entry, FileCount, Match, Page, Request, Skip

_ROWS = {"content": Match, "count": FileCount}


def _page(native: Any, row: type | None = None) -> Page:
    rows, truncated, next_cursor, skipped, hint = native
    typed = map(tuple.__new__, repeat(row), rows) if row else rows
    return Page(typed, truncated, next_cursor, [Skip(*skip) for skip in skipped], hint)


class Native:
    def __init__(self, view: View) -> None:
        self._view = view

    def _ask(self, op: str, request: Request) -> Any:
        return stoppable(self._view.ask, op, json.dumps(request))

    def glob(self, request: Request) -> Page:
        return _page(self._ask("glob", request))

    def grep(self, request: Request) -> Page:
        return _page(self._ask("grep", request), _ROWS.get(request["output_mode"]))

    def ls(self, request: Request) -> list[tuple[str, Page]]:
        return [(path, _page(page, Entry)) for path, page in self._ask("ls", request)]

    def read(self, request: Request) -> tuple[str, int | None]:
        text, next_line = self._ask("read", request)
        return text, next_line
