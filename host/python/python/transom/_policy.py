"""Verdicts, and a Python function as the `fs-access` hook."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Kind = Literal["file", "dir", "symlink", "other"]


@dataclass(frozen=True, slots=True)
class Verdict:
    """What a hook says of an entry: `ALLOW`, `HIDE` or `deny(reason)`."""

    is_hidden: bool
    reason: str | None


#: The entry is visible and readable.
ALLOW = Verdict(False, None)
#: The entry is absent.
HIDE = Verdict(True, None)


def deny(reason: str) -> Verdict:
    """The name is visible and the content is not. Callers see the reason."""
    return Verdict(False, str(reason))


Hook = Callable[[str, Kind], Verdict]


def checked_hook(hook: Hook) -> Callable[[str, Kind], tuple[bool, str | None]]:
    """Anything but a verdict fails the query, so that a forgotten `return` allows nothing."""
    if not callable(hook):
        raise TypeError(f"fs_access must be a function, not {type(hook).__name__}")

    def ask(path: str, kind: Kind) -> tuple[bool, str | None]:
        verdict = hook(path, kind)
        if not isinstance(verdict, Verdict):
            raise TypeError(f"fs_access must return ALLOW, HIDE or deny(reason), not {verdict!r}")
        return verdict.is_hidden, verdict.reason

    return ask
