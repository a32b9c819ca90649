"""Checks what a caller passed, so that a backend sees only values that fit their fields."""

import operator
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .errors import exception

Request = dict[str, Any]
_Check = Callable[[str, Any], Any]


def _invalid(field: str, reason: str) -> Exception:
    return exception("invalid-request", f'invalid "{field}": {reason}', field=field)


def _mistyped(field: str, wanted: str, value: object) -> TypeError:
    return TypeError(f"{field} must be {wanted}, not {type(value).__name__}")


def _text(field: str, value: object) -> str:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str):
        raise _mistyped(field, "a string", value)
    if not text.isascii() and any("\ud800" <= character <= "\udfff" for character in text):
        raise _invalid(field, "it holds a lone surrogate, so it is not text")
    return text


def _texts(field: str, value: object) -> list[str]:
    if isinstance(value, (str, bytes, os.PathLike)) or not isinstance(value, Iterable):
        return [] if value is None else [_text(field, value)]
    return [_text(field, item) for item in value]


def _flag(field: str, value: object) -> bool:
    if not isinstance(value, int):
        raise _mistyped(field, "True or False", value)
    return bool(value)


def _count(bits: int) -> _Check:
    def check(field: str, value: Any) -> int:
        if not hasattr(value, "__index__"):
            raise _mistyped(field, "an integer", value)
        count = operator.index(value)
        if count < 0:
            raise _invalid(field, "it cannot be negative")
        # Nothing is that long, so a larger count means the same.
        return min(count, (1 << bits) - 1)

    return check


def _line(field: str, value: Any) -> int:
    """A negative number counts from the end."""
    sign = -1 if hasattr(value, "__index__") and operator.index(value) < 0 else 1
    return sign * int(_count(63)(field, value if sign > 0 else -value))


def _choice(*choices: str) -> _Check:
    def check(field: str, value: object) -> object:
        if value not in choices:
            raise _invalid(field, f"{value!r} is not one of {', '.join(choices)}")
        return value

    return check


def _or(default: object, check: _Check) -> _Check:
    return lambda field, value: default if value is None else check(field, value)


def is_batch(paths: object) -> bool:
    return isinstance(paths, Iterable) and not isinstance(paths, (str, bytes, os.PathLike, Mapping))


def checked_texts(field: str, value: object) -> list[str]:
    return _texts(field, value)


def _directory(field: str, value: Any) -> Request:
    if not isinstance(value, Mapping):
        value = {"path": value}
    elif "path" not in value or value.keys() - {"path", "depth"}:
        raise _invalid(field, 'a mapping must hold "path", and may hold "depth"')
    return checked(path=value["path"], depth=value.get("depth"))


_FIELDS: dict[str, _Check] = {
    "pattern": _text,
    "path": _or(".", _text),
    "paths": lambda field, paths: [_directory(field, path) for path in paths],
    "depth": _or(None, _count(32)),
    # The rest are generated from the requests' Rust types, by `transom-codegen`.
    "after": _or(None, _count(32)),
    "before": _or(None, _count(32)),
    "context": _or(0, _count(32)),
    "cursor": _or(None, _text),
    "dotfiles": _flag,
    "encoding": _or(None, _text),
    "exclude": _texts,
    "glob": _texts,
    "ignore_case": _flag,
    "ignored": _flag,
    "invert": _flag,
    "kind": _or(None, _choice("file", "dir", "any")),
    "limit": _or(0, _count(64)),
    "line": _line,
    "literal": _flag,
    "max_columns": _or(0, _count(32)),
    "multiline": _flag,
    "name": _or(None, _text),
    "offset": _or(0, _count(64)),
    "only_matching": _flag,
    "output_mode": _choice("content", "files_with_matches", "files_without_match", "count"),
    "sort": _choice("path", "modified"),
    "type": _texts,
    "word": _flag,
}


def checked(**arguments: object) -> Request:
    """A request in the shape that `transom call` takes, with None for a field that is unset."""
    return {field: _FIELDS[field](field, value) for field, value in arguments.items() if field != "self"}
