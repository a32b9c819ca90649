"""Rows, and the lists that hold them."""

import json
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any, NamedTuple, NoReturn, TypeVar

Row = TypeVar("Row")


def by_name(row: type[Row]) -> type[Row]:
    """Lets a named tuple be read as a dict too, since the same row is an object in JSON."""
    fields = vars(row)["_fields"]
    positions = {name: position for position, name in enumerate(fields)}
    item, holds = tuple.__getitem__, tuple.__contains__

    def get_item(self: Any, key: Any) -> Any:
        if not isinstance(key, str):
            return item(self, key)
        if key in positions:
            return item(self, positions[key])
        if isinstance(vars(row).get(key), property):
            return getattr(self, key)
        raise KeyError(f"{row.__name__} has no field {key!r}; it has {', '.join(fields)}")

    def get(self: Any, key: str, default: Any = None) -> Any:
        # JSON leaves out a field that is None.
        is_known = key in positions or isinstance(vars(row).get(key), property)
        return default if not is_known or (value := get_item(self, key)) is None else value

    methods = {
        "__getitem__": get_item,
        "__contains__": lambda self, key: (isinstance(key, str) and key in positions) or holds(self, key),
        "get": get,
        "keys": lambda self: positions.keys(),
        "values": lambda self: self._asdict().values(),
        "items": lambda self: self._asdict().items(),
    }
    for name, method in methods.items():
        setattr(row, name, method)
    return row


@by_name
class Match(NamedTuple):
    """A matching line. Positions are those of its first match, start at 1 and count characters."""

    path: str
    line: int
    text: str
    column: int
    end_line: int
    end_column: int
    text_column: int
    before: list[str]
    after: list[str]
    clipped: bool
    lossy: bool

    def __repr__(self) -> str:
        extras = ("before", "after", "clipped", "lossy")
        names = ["path", "line", "text", *(name for name in extras if getattr(self, name))]
        return f"Match({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    def __hash__(self) -> int:
        return hash(self[:4])


@by_name
class FileCount(NamedTuple):
    """A file and its number of matching lines."""

    path: str
    count: int  # type: ignore[assignment]


@by_name
class Entry(NamedTuple):
    """A file, dir, symlink or other. It can be passed wherever a path can."""

    path: str
    kind: str
    size: int | None
    modified_ms: int | None
    target: str | None
    denied: str | None

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def __fspath__(self) -> str:
        return self.path

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in self._asdict().items() if value is not None)
        return f"Entry({', '.join(shown)})"


@by_name
class Symbol(NamedTuple):
    """A definition. `parent` names the one that holds it, or the type that a method belongs to."""

    path: str
    name: str
    kind: str
    parent: str | None
    line: int
    end_line: int
    signature: str


class Skip(NamedTuple):
    """How many entries were left out for one reason, and the first five."""

    reason: str
    count: int  # type: ignore[assignment]
    paths: list[str]


class _NoLines(list[str]):
    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError("matches with no context share this list; change a copy of it")

    append = extend = insert = __setitem__ = _refuse

    def __iadd__(self, lines: Iterable[str]) -> list[str]:  # type: ignore[override, misc]
        return list(lines)


#: The `before` and `after` of every match with no context, which saves making two lists a row.
NO_LINES: list[str] = _NoLines()


def from_columns(row: type[Row], *columns: Iterable[Any]) -> Iterator[Row]:
    """Named tuples from one iterable for each field, made without running any Python for each."""
    return map(tuple.__new__, repeat(row), zip(*columns, strict=False))  # type: ignore[arg-type]


class Rows(list[Row]):
    """A list that also says what the query left out."""

    def __init__(self, rows: Iterable[Row] = ()) -> None:
        super().__init__(rows)
        #: Whether more rows exist than the `limit` that was asked for.
        self.truncated = False
        #: When truncated, the `cursor` that resumes after the last row.
        self.next_cursor: str | None = None
        self.skipped: list[Skip] = []
        #: Set when the answer is likely to mislead.
        self.hint: str | None = None


class Listing(Rows[Entry]):
    """The entries under one directory, level by level. It prints as a tree."""

    #: The directory's real location.
    path = "."

    def __repr__(self) -> str:
        children: dict[str, list[Entry]] = {}
        for entry in self:
            children.setdefault(entry.path.rpartition("/")[0] or ".", []).append(entry)
        lines = [] if self else [f"{_shown(self.path)}/", "No files found"]
        while children:
            top = next(iter(children))
            lines.append(f"{_shown(top)}/")
            pending = [(1, entry) for entry in reversed(children.pop(top))]
            while pending:
                depth, entry = pending.pop()
                lines.append("  " * depth + _shown(entry.name) + _details(entry))
                pending += [(depth + 1, child) for child in reversed(children.pop(entry.path, []))]
        if self.truncated:
            lines.append(f"[Showing results with pagination = limit: {len(self)}]")
        return "\n".join(lines)


class Listings(list[Listing]):
    """One listing for each path of a batch."""

    def __repr__(self) -> str:
        return "\n".join(map(repr, self)) or "[]"


def _shown(name: str) -> str:
    """Quoted if it could pass for another line, or for a name and its details."""
    is_plain = name.isprintable() and name == name.strip() and "  " not in name and name[:1] not in '"['
    return name if is_plain else json.dumps(name)


def _details(entry: Entry) -> str:
    slash = "/" if entry.kind == "dir" else ""
    if entry.denied is not None:
        return f"{slash}  (denied)"
    if entry.size is not None:
        power = min((max(entry.size, 1).bit_length() - 1) // 10, 4)
        return f"  {entry.size / 1024**power:.1f} {' KMGT'[power]}iB" if power else f"  {entry.size} B"
    if entry.target is not None:
        return f"  -> {_shown(entry.target)}"
    return {"symlink": "  (symlink)", "other": "  (special)"}.get(entry.kind, slash)
