"""Finds the packages that are not Python's own: the script's, the operator's, and then the bundled ones."""

import io
import itertools
import os
import sys
import zlib
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

#: Where the build puts PyYAML and tzdata.
HOME = "/1"
_operator_directories: list[str] | None = None
_zones: dict[str, bytes] = {}


def operator_directories() -> list[str]:
    """The host shows each `--python-path` under such a name, which no listing has."""
    global _operator_directories
    if _operator_directories is None:
        names = (f"/<python-path-{number}>" for number in itertools.count(1))
        _operator_directories = list(itertools.takewhile(os.path.isdir, names))
    return _operator_directories


class Packages:
    """Takes the place of `PathFinder`, so that a script which sets `sys.path` loses no package."""

    def __init__(self, bundled: Any) -> None:
        self._bundled = bundled

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: Any = None
    ) -> ModuleSpec | None:
        found = PathFinder.find_spec(
            name, [*sys.path, *operator_directories()] if path is None else path, target
        )
        # As in `sys.path`, a directory with no `__init__.py` gives way to a real package.
        if (found is None or found.loader is None) and not path:
            return self._bundled.find_spec(name) or found
        return found

    def find_distributions(self, context: Any) -> Any:
        """Many packages ask `importlib.metadata` for their own version."""
        paths = vars(context).get("path", [*sys.path, *operator_directories()])
        return PathFinder.find_distributions(type(context)(**vars(context) | {"path": paths}))

    def invalidate_caches(self) -> None:
        PathFinder.invalidate_caches()


def keep_time_zones() -> None:
    home = Path(HOME, "tzdata")
    for key in (home / "zones").read_text().split():
        _zones[key] = zlib.compress((home / "zoneinfo" / key).read_bytes())


def adapt_zoneinfo(zoneinfo: Any) -> None:
    def load(key: str) -> io.BytesIO:
        if key not in _zones:
            raise zoneinfo.ZoneInfoNotFoundError(f"No time zone found with key {key}")
        return io.BytesIO(zlib.decompress(_zones[key]))

    # The usual directories would be the workspace's.
    zoneinfo.reset_tzpath([])
    zoneinfo._common.load_tzdata = load
    zoneinfo.available_timezones = lambda: set(_zones)
