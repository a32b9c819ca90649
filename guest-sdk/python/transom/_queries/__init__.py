"""The queries as Python has them, over any backend.

This package knows nothing of WebAssembly and imports only itself and the standard library of
Python 3.10, so scripts and hosts share it. The keyword parameters of the queries other than `ls` are
generated from the requests' Rust types, by `transom-codegen`.
"""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Protocol, overload

from .arguments import Request, checked, checked_texts, is_batch
from .errors import exception
from .paging import Page, gather
from .rows import NO_LINES, Entry, FileCount, Listing, Listings, Match, Rows, Skip, Symbol, from_columns

__all__ = ["NO_LINES", "Backend", "Entry", "FileCount", "Listing", "Match", "Page", "Queries", "Request"]
__all__ += ["Rows", "Skip", "Symbol", "exception", "from_columns"]

Path = str | os.PathLike[str]
Globs = str | Iterable[str] | None
Directory = Path | Mapping[str, Any]


class Backend(Protocol):
    """Answers one page at a time, and fails by raising what `exception` makes."""

    def glob(self, request: Request) -> Page:
        """Rows are paths."""

    def grep(self, request: Request) -> Page:
        """Rows are `Match`, `FileCount` or paths, by the output mode. `path` may be a list."""

    def ls(self, request: Request) -> list[tuple[str, Page]]:
        """Each directory's real location, and its `Entry` rows."""

    def read(self, request: Request) -> tuple[str, int | None]:
        """The text, and the next line's number unless the end was reached. `line` may be negative."""

    def outline(self, request: Request) -> Page:
        """Rows are `Symbol`. `path` is a list."""


class Queries:
    """Each query gives every row, unclipped, unless it is asked for less."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def glob(
        self,
        pattern: Path,
        path: Path | None = ".",
        *,
        exclude: Globs = None,
        kind: Literal["file", "dir", "any"] | None = None,
        ignore_case: bool = False,
        sort: Literal["path", "modified"] = "path",
        dotfiles: bool = True,
        ignored: bool = False,
        limit: int | None = 0,
        offset: int | None = 0,
        cursor: str | None = None,
    ) -> Rows[str]:
        """The paths that match a glob. One with no `/` matches a name at any depth."""
        request = checked(**locals())
        return gather(Rows(), self._backend.glob(request), request, self._backend.glob)

    def grep(
        self,
        pattern: str,
        path: Path | Iterable[Path] | None = ".",
        *,
        glob: Globs = None,
        exclude: Globs = None,
        type: Globs = None,
        output_mode: Literal["content", "files_with_matches", "files_without_match", "count"] = "content",
        ignore_case: bool = False,
        literal: bool = False,
        word: bool = False,
        invert: bool = False,
        multiline: bool = False,
        only_matching: bool = False,
        before: int | None = None,
        after: int | None = None,
        context: int | None = 0,
        max_columns: int | None = 0,
        encoding: str | None = None,
        sort: Literal["path", "modified"] = "path",
        dotfiles: bool = True,
        ignored: bool = False,
        limit: int | None = 0,
        offset: int | None = 0,
        cursor: str | None = None,
    ) -> Rows[Any]:
        """A `Match` for each line that a Rust regex matches; or by `output_mode`, paths or counts."""
        request = checked(**locals() | {"path": None if is_batch(path) else path})
        if is_batch(path):
            request["path"] = checked_texts("path", path)
        # To the host, no paths would mean the root.
        if request["path"] == []:
            return Rows()
        return gather(Rows(), self._backend.grep(request), request, self._backend.grep)

    @overload
    def ls(self, path: Directory = ".", depth: int = 1, **options: Any) -> Listing: ...
    @overload
    def ls(self, path: Iterable[Directory], depth: int = 1, **options: Any) -> list[Listing]: ...
    def ls(  # type: ignore[misc]
        self,
        path: Any = ".",
        depth: int = 1,
        *,
        paths: Any = None,
        dotfiles: bool = True,
        ignored: bool = False,
        limit: int | None = 0,
        offset: int = 0,
        cursor: str | None = None,
    ) -> Listing | list[Listing]:
        """The entries under a directory. A batch of paths or {"path", "depth"} gives a list for each."""
        if paths is not None and path != ".":
            raise TypeError("ls() takes path or paths, not both")
        asked = path if paths is None else paths
        paths = asked if is_batch(asked) else [asked]
        request = checked(
            paths=paths,
            depth=depth,
            dotfiles=dotfiles,
            ignored=ignored,
            limit=limit,
            offset=offset,
            cursor=cursor,
        )
        listings = Listings()
        # To the host, no paths would mean the root.
        pages = self._backend.ls(request) if request["paths"] else []
        for directory, (location, page) in zip(request["paths"], pages, strict=True):
            alone = request | {"paths": [directory]}
            listings.append(gather(Listing(), page, alone, lambda rest: self._backend.ls(rest)[0][1]))
            listings[-1].path = location
        return listings if is_batch(asked) else listings[0]

    def read(
        self,
        path: Path,
        *,
        line: int = 1,
        limit: int | None = 0,
        max_columns: int | None = 0,
        encoding: str | None = None,
        offset: int | None = None,
    ) -> str:
        """A file's text, with its own line ends: all of it, or `limit` lines from `line` or `offset`.

        A negative line counts from the end, so -20 gives the last 20.
        """
        if offset is not None and line != 1:
            raise TypeError("read() takes line or offset, not both")
        request = checked(**locals() | {"line": offset or line, "offset": None})
        del request["offset"]
        parts = []
        while True:
            text, next_line = self._backend.read(request)
            parts.append(text)
            left = request["limit"] and request["limit"] - text.count("\n")
            if next_line is None or (request["limit"] and not left):
                return "".join(parts)
            request |= {"line": next_line, "limit": left}

    def outline(
        self,
        path: Path | Iterable[Path] | None = ".",
        *,
        name: str | None = None,
        kind: Globs = None,
        glob: Globs = None,
        exclude: Globs = None,
        type: Globs = None,
        ignore_case: bool = False,
        dotfiles: bool = True,
        ignored: bool = False,
        limit: int | None = 0,
        offset: int | None = 0,
        cursor: str | None = None,
    ) -> Rows[Symbol]:
        """The definitions in source files, in path and line order; or only those of one `name`."""
        request = checked(**locals() | {"path": None, "kind": None})
        request["path"] = checked_texts("path", "." if path is None else path)
        request["kind"] = checked_texts("kind", kind)
        # To the host, no paths would mean the root.
        if not request["path"]:
            return Rows()
        return gather(Rows(), self._backend.outline(request), request, self._backend.outline)
