"""The backend inside the sandbox: the `transom:fs` imports."""

import re
from collections.abc import Callable
from enum import Enum
from typing import Any

from componentize_py_types import Err
from wit_world.imports import columns, search, symbols, types

from . import _columns
from ._headroom import with_headroom
from ._queries import Page, Request, Skip, Symbol, exception

_GREP_ROWS: dict[type, Callable[[Any], Any]] = {
    columns.GrepColumns_Paths: _columns.strings,
    columns.GrepColumns_Count: _columns.counts,
    columns.GrepColumns_Content: _columns.matches,
}


def _name(case: Enum) -> str:
    return case.name.lower().replace("_", "-")


def _ask(query: Callable[..., Any], *arguments: object) -> Any:
    try:
        return with_headroom(query, *arguments)
    except Err as failure:
        error = failure.value
    kind = "-".join(re.findall("[A-Z][a-z]*", type(error).__name__)[1:]).lower()
    facts: Request = {"message": error.value} if isinstance(error.value, str) else vars(error.value)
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
        fields = _fields(request, kind=types.GlobKind, sort=types.Sort)
        paths, page = _ask(columns.glob, types.GlobRequest(**fields))
        return _page(_columns.strings(paths), page)

    def grep(self, request: Request) -> Page:
        fields = _fields(request, output_mode=types.OutputMode, sort=types.Sort)
        if isinstance(paths := request["path"], list):
            fields["path"] = None
            rows, page = _ask(columns.grep_paths, types.GrepRequest(**fields), paths)
        else:
            rows, page = _ask(columns.grep, types.GrepRequest(**fields))
        return _page(_GREP_ROWS[type(rows)](rows.value), page)

    def ls(self, request: Request) -> list[tuple[str, Page]]:
        fields = _fields(request)
        fields["paths"] = [types.ListPath(**path) for path in request["paths"]]
        listings = _ask(columns.list_directories, types.ListRequest(**fields))
        return [(path, _page(_columns.entries(entries), page)) for path, entries, page in listings]

    def read(self, request: Request) -> tuple[str, int | None]:
        if request["line"] < 0:
            fields: Request = {**request, "line": None}
            _, result = _ask(search.read_tail, types.ReadRequest(**fields), -request["line"])
        else:
            result = _ask(search.read, types.ReadRequest(**request))
        return result.text, result.next_line

    def outline(self, request: Request) -> Page:
        result = _ask(symbols.outline, symbols.OutlineRequest(**_fields(request)))
        return _page([Symbol(**vars(row)) for row in result.symbols], result.page)
