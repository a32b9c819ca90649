"""The working directory, spelled so that the host can tell a relative path from an absolute one.

The C library joins each relative path to the working directory, so from `/` the host would see `app` and
`/app` alike. Only the second may be a path of the host's. From `/./.`, the first arrives as `././app`.
"""

import os
import posix
from typing import Any

_ROOT = "/./."
_chdir, _getcwd, _realpath = os.chdir, os.getcwd, os.path.realpath
_is_set = False


def start_at_root() -> None:
    """Does so once for an instance. The build cannot, since it has no root."""
    global _is_set
    if not _is_set:
        try:
            _chdir(_ROOT)
            _is_set = True
        except OSError:
            # The workspace cannot be read, which the script hears of if it tries.
            pass


def getcwd() -> str:
    return os.path.normpath(_getcwd())


def getcwdb() -> bytes:
    return os.fsencode(getcwd())


def chdir(path: Any) -> None:
    _chdir(path)
    if getcwd() == "/":
        _chdir(_ROOT)


def realpath(filename: Any, *, strict: Any = False) -> Any:
    """The directories above a host path are absent, though the path itself works."""
    return _realpath(filename, strict=False if strict and os.path.exists(filename) else strict)


def install() -> None:
    os.path.realpath = realpath
    for module in (os, posix):
        vars(module).update(getcwd=getcwd, getcwdb=getcwdb, chdir=chdir)
