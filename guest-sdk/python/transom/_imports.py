"""The backend inside the sandbox: the `transom:fs` imports."""

import re
import sys
from collections.abc import Callable
from enum import Enum
from typing import Any

from componentize_py_types import Err
from wit_world.imports import search, types

from ._queries import NO_LINES, Entry, FileCount, Match, Page, Request, Skip, exception

#: Frames for the bindings to build an answer in. They abort if they run out.
_HEADROOM = 32


def _name(case: Enum) -> str:
    return case.name.lower().replace("_", "-")


def _ask(query: Callable[[Any], Any], request: object) -> Any:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + _HEADROOM)
    try:
        return query(request)
    except Err as failure:
        error = failure.value
    finally:
        sys.setrecursionlimit(limit)
    kind = "-".join(re.findall("[A-Z][a-z]*", type(error).__name__)[1:]).lower()
    facts = {"message": error.value} if isinstance(error.value, str) else vars(error.value)
    if "kind" in facts:
        facts["entry_kind"] = _name(facts.pop("kind"))
    raise exception(kind, **facts)


def _fields(request: Request, **enums: Any) -> Request:
    """A paged request's fields, in their WIT types."""
    fields = request | {name: request[name] and enum[request[name].upper()] for name, enum in enums.items()}
    fields["paging"] = types.Paging(fields.pop("limit"), fields.pop("offset"), fields.pop("cursor"))
    return fields


def _page(rows: Any, page: Any) -> Page:
    skipped = [Skip(_name(skip.reason), skip.count, skip.paths) for skip in page.skipped]
    return Page(rows, page.truncated, page.next_cursor, skipped, page.hint)


class Imports:
    def glob(self, request: Request) -> Page:
        result = _ask(search.glob, types.GlobRequest(**_fields(request, kind=types.GlobKind, sort=types.Sort)))
        return _page(result.filenames, result.page)

    def grep(self, request: Request) -> Page:
        fields = _fields(request, output_mode=types.OutputMode, sort=types.Sort)
        result = _ask(search.grep, types.GrepRequest(**fields))
        rows = result.rows.value
        if isinstance(result.rows, types.GrepRows_Content):
            rows = [Match(m.path, m.line, m.text, m.column, m.end_line, m.end_column, m.text_column, m.context.before if m.context else NO_LINES, m.context.after if m.context else NO_LINES, m.clipped, m.lossy) for m in rows]
        elif isinstance(result.rows, types.GrepRows_Count):
            rows = [FileCount(row.path, row.count) for row in rows]
        return _page(rows, result.page)

    def ls(self, request: Request) -> list[tuple[str, Page]]:
        fields = _fields(request) | {"paths": [types.ListPath(**path) for path in request["paths"]]}
        listings = _ask(search.list_directories, types.ListRequest(**fields))
        return [(listing.path, _page([Entry(e.path, _name(e.kind), e.size, e.modified_ms, e.target, e.denied) for e in listing.entries], listing.page)) for listing in listings]

    def read(self, request: Request) -> tuple[str, int | None]:
        result = _ask(search.read, types.ReadRequest(**request))
        return result.text, result.next_line
