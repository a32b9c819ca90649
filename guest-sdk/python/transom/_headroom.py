"""Calls an import with frames to spare, since the bindings abort if they run out."""

import sys
from collections.abc import Callable
from typing import Any

_FRAMES = 32


def with_headroom(function: Callable[..., Any], *arguments: object) -> Any:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + _FRAMES)
    try:
        return function(*arguments)
    finally:
        sys.setrecursionlimit(limit)
