"""Verdicts, and Python functions as the `fs-access` hook and as the audit."""

import inspect
import json
import os
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from ._queries import Path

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
Audit = Callable[[dict[str, Any]], object]


def _checked_hook(hook: Hook) -> Callable[[str, Kind], tuple[bool, str | None]]:
    """Anything but a verdict fails the query, so that a forgotten `return` allows nothing."""
    if not callable(hook):
        raise TypeError(f"fs_access must be a function, not {type(hook).__name__}")

    def ask(path: str, kind: Kind) -> tuple[bool, str | None]:
        verdict = hook(path, kind)
        if not isinstance(verdict, Verdict):
            raise TypeError(f"fs_access must return ALLOW, HIDE or deny(reason), not {verdict!r}")
        return verdict.is_hidden, verdict.reason

    return ask


def _checked_audit(audit: Audit) -> Callable[[str], None]:
    if not callable(audit):
        raise TypeError(f"audit must be a function, not {type(audit).__name__}")
    cannot_be_async = "audit is called on threads, and cannot be async"
    if inspect.iscoroutinefunction(audit):
        raise TypeError(cannot_be_async)

    def tell(line: str) -> None:
        # A lambda can hide a coroutine, which would never run, and so lose the event.
        if inspect.iscoroutine(result := audit(json.loads(line))):
            result.close()
            raise TypeError(cannot_be_async)

    return tell


def checked_hooks(
    fs_access: Hook | None,
    policy: Path | None,
    label: str | None,
    audit: Audit | None,
    held: list[object],
    audits: list[object],
) -> dict[str, Any]:
    """The hooks in the native module's terms. They are added to `held` and `audits`, and last as long."""
    if policy is not None:
        # A missing file raises Python's own exception for that.
        os.stat(policy)
    if label is not None and not isinstance(label, str):
        raise TypeError(f"label must be a str, not {type(label).__name__}")
    functions = {
        "fs_access": None if fs_access is None else _checked_hook(fs_access),
        "audit": None if audit is None else _checked_audit(audit),
    }
    held.append(functions["fs_access"])
    audits.append(functions["audit"])
    weak = {name: function and weakref.proxy(function) for name, function in functions.items()}
    return {"policy": policy, "label": label, **weak}
