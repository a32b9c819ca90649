"""Makes `sqlite3.connect(path)` and `ATTACH` read the workspace's databases.

A database is copied into memory by `sqlite_files`, so that every statement sees the same commit. A large one
with no write-ahead log is read in place instead, and is checked for a writer before any row is given out.
"""

import _sqlite3
import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from . import sqlite_files
from .sqlite_files import UnreadableError, Version

_MEMORY = ":memory:"
#: A copy takes twice its size while it is made.
_LARGE_BYTES = 16 << 20
#: So many rows are fetched between two checks for a writer.
_BATCH = 512
_ATTACH = r"""(?is)\s*attach(?:\s+database)?\s*(\?|'(?:[^']|'')*'|"[^"]*")\s*as\s+(\w+|"\w+"|'\w+')[\s;]*"""


def _file(database: Any) -> str | None:
    """The file that a name or a URI means. None for a database in memory."""
    name = os.fsdecode(database)
    if name.startswith("file:"):
        from urllib.parse import parse_qs, unquote, urlsplit

        parts = urlsplit(name)
        if parts.netloc not in ("", "localhost"):
            raise _sqlite3.OperationalError(f"invalid uri authority: {parts.netloc}")
        name = "" if parse_qs(parts.query).get("mode") == ["memory"] else unquote(parts.path)
    return None if name in ("", _MEMORY) else name


@contextmanager
def _opening(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, UnreadableError, MemoryError) as error:
        too_large = "it has a write-ahead log, and so takes twice its size in memory, which is over the limit"
        why = too_large if isinstance(error, MemoryError) else getattr(error, "strerror", error)
        raise _sqlite3.OperationalError(f"unable to open database file {name!r}: {why}") from None


class Cursor(_sqlite3.Cursor):
    def execute(self, sql: str, parameters: Any = (), /) -> Self:
        if isinstance(sql, str) and "attach" in sql[:64].lower() and (attach := re.fullmatch(_ATTACH, sql)):
            given, schema = attach.groups()
            name = _file(parameters[0] if given == "?" else given[1:-1].replace("''", "'"))
            if name is not None and isinstance(self.connection, Connection):
                self.connection._attach(name, schema.strip("\"'"))
                return self
        return super().execute(sql, parameters)


class _CheckedCursor(Cursor):
    """For a database that is read in place."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._rows: deque[Any] = deque()

    def _checked(self, step: Any, *arguments: object) -> Any:
        try:
            return step(*arguments)
        finally:
            # This also replaces an error that a half-written page caused.
            self.connection._check_unchanged()  # type: ignore[attr-defined]

    def execute(self, sql: str, parameters: Any = (), /) -> Self:
        self._rows.clear()
        self._checked(super().execute, sql, parameters)
        return self

    def __next__(self) -> Any:
        if not self._rows:
            self._rows.extend(self._checked(super().fetchmany, _BATCH))
        if not self._rows:
            raise StopIteration
        return self._rows.popleft()

    def fetchone(self) -> Any:
        return next(self, None)

    def fetchmany(self, size: int | None = None) -> list[Any]:
        return [row for _, row in zip(range(self.arraysize if size is None else size), self, strict=False)]

    def fetchall(self) -> list[Any]:
        rows, self._rows = list(self._rows), deque()
        rows.extend(self._checked(super().fetchall))
        return rows


class Connection(_sqlite3.Connection):
    def __init__(self, database: Any, *arguments: Any, **options: Any) -> None:
        #: The files that are read in place, each as it was when it was opened.
        self._in_place: dict[str, Version] = {}
        name, options["uri"] = _file(database), True
        if name is None:
            super().__init__(database, *arguments, **options)
        else:
            with _opening(name):
                uri, image = self._source(name)
                super().__init__(uri, *arguments, **options)
                self._load(image, "main")
        # Sorting would otherwise need a temporary file.
        super().execute("PRAGMA temp_store = MEMORY")
        # SQLite has no source of randomness here, so its own numbers would be the same in every run.
        self.create_function("random", 0, lambda: int.from_bytes(os.urandom(8), signed=True))
        self.create_function("randomblob", 1, lambda size: os.urandom(max(int(size or 0), 1)))

    def _source(self, name: str) -> tuple[str, bytearray | None]:
        """What SQLite should open, and what to load into that."""
        path = sqlite_files.real_location(name)
        if os.path.getsize(path) < _LARGE_BYTES or sqlite_files.has_log(path):
            return _MEMORY, sqlite_files.copy(path)
        from urllib.parse import quote

        self._in_place[path] = sqlite_files.version(path)
        return f"file:{quote(path)}?mode=ro&immutable=1", None

    def _load(self, image: bytearray | None, schema: str) -> None:
        if image:
            self.deserialize(image, name=schema)

    def _attach(self, name: str, schema: str) -> None:
        with _opening(name):
            uri, image = self._source(name)
            super().execute("ATTACH ? AS ?", (uri, schema))
            self._load(image, schema)

    def _check_unchanged(self) -> None:
        for path, opened in self._in_place.items():
            with _opening(path):
                if sqlite_files.version(path) != opened:
                    raise UnreadableError("it has been written to since it was opened; connect again")

    def backup(self, target: _sqlite3.Connection, **options: Any) -> None:
        """Scripts copy a database in order to change it, so the copy must not be read-only too."""
        super().backup(target, **options)
        self._check_unchanged()
        target.deserialize(sqlite_files.writable(target.serialize()))

    def cursor(self, factory: Any = None) -> Any:
        make: Any = factory or (_CheckedCursor if self._in_place else Cursor)
        return super().cursor(make)

    def execute(self, sql: str, parameters: Any = (), /) -> Any:
        return self.cursor().execute(sql, parameters)


def connect(database: Any, *arguments: Any, factory: Any = Connection, **options: Any) -> Any:
    return factory(database, *arguments, **options)


Cursor.__module__ = Connection.__module__ = "sqlite3"
