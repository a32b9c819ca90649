"""JSON between a script and its embedder."""

import json
import sys
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from . import rows

#: The host takes nothing that is nested deeper.
_DEEPEST = 100
_PLAIN = {str, int, float, bool, type(None)}
_TEXT = {str}
_ROWS: tuple[type[Any], ...] = tuple(
    row for row in vars(rows).values() if isinstance(row, type) and hasattr(row, "_fields")
)

_scan: Callable[[str, int], tuple[Any, int]] = json.JSONDecoder().scan_once  # type: ignore[attr-defined]
_write = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
    None, None, json.encoder.encode_basestring, None, ":", ",", False, False, False
)


class TooLargeError(Exception):
    """The JSON would be longer than it may be."""


def loads(text: str) -> Any:
    """The host has checked the text, and has bounded its length."""
    try:
        return _scan(text, 0)[0]
    except ValueError:
        return _with_any_integer(_scan, text, 0)[0]


def dumps(value: object, most_bytes: int) -> str:
    """Raises TypeError if the value has no JSON form."""
    text = _text(_plain(value, _DEEPEST, [most_bytes]))
    try:
        size = len(text) if text.isascii() else len(text.encode())
    except UnicodeEncodeError:
        raise TypeError("a string with a lone surrogate has no JSON form") from None
    if size > most_bytes:
        raise TooLargeError
    return text


def _text(plain: object) -> str:
    try:
        return "".join(_write(plain, 0))
    except ValueError as error:
        if "float" in str(error):
            raise TypeError("a float that is not finite has no JSON form") from None
        return "".join(_with_any_integer(_write, plain, 0))


def _with_any_integer(convert: Callable[..., Any], *arguments: object) -> Any:
    if sys.platform != "wasi":
        # The limit protects a host, and is shared by all its threads.
        return convert(*arguments)
    digits = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        return convert(*arguments)
    finally:
        sys.set_int_max_str_digits(digits)


def _plain(value: Any, depth: int, room: list[int]) -> Any:
    """The value in JSON's own types. `room` counts items down, since one list can be in it many times."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, (list, tuple, dict)):
        room[0] -= len(value)
        if room[0] < 0:
            raise TooLargeError
        if depth == 0:
            raise TypeError(f"a value that holds itself, or is nested over {_DEEPEST} deep, has no JSON form")
        if isinstance(value, _ROWS):
            value = {name: item for name, item in value._asdict().items() if item is not None}
        if not isinstance(value, dict):
            # Most lists hold no others, and are passed on without a look at each item from Python.
            if _PLAIN.issuperset(map(type, value)):
                return value
            return [item if type(item) in _PLAIN else _plain(item, depth - 1, room) for item in value]
        if _TEXT.issuperset(map(type, value)):
            return {
                key: item if type(item) in _PLAIN else _plain(item, depth - 1, room)
                for key, item in value.items()
            }
        members = {_key(key): _plain(item, depth - 1, room) for key, item in value.items()}
        if len(members) < len(value):
            raise TypeError("a dict with two keys that JSON spells alike has no JSON form")
        return members
    if isinstance(value, (str, int, float)):
        return value
    if isinstance(value, PurePath):
        return str(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")


def _key(key: object) -> str:
    if isinstance(key, (tuple, frozenset)):
        raise TypeError(f"a dict with a {type(key).__name__} for a key has no JSON form")
    plain = _plain(key, 1, [0])
    return plain if isinstance(plain, str) else _text(plain)
