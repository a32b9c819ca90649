"""Each kind of error as a built-in exception."""

import errno
from typing import Any

_OS_ERRORS: dict[str, tuple[type[OSError], int]] = {
    "not-found": (FileNotFoundError, errno.ENOENT),
    "not-a-directory": (NotADirectoryError, errno.ENOTDIR),
    "access-denied": (PermissionError, errno.EACCES),
    "outside-root": (PermissionError, errno.EACCES),
    "timed-out": (TimeoutError, errno.ETIMEDOUT),
    "cancelled": (InterruptedError, errno.EINTR),
}


def exception(kind: str, message: str, **facts: Any) -> Exception:
    """The exception for an error, with `kind` and each of its facts as attributes.

    What a `not-a-file` is instead goes in the fact `entry_kind`.
    """
    error: Exception
    if kind in ("not-text", "invalid-pattern", "invalid-request"):
        error = ValueError(message)
    elif facts.get("entry_kind") == "dir":
        error = IsADirectoryError(errno.EISDIR, message, facts.get("path"))
    elif kind in _OS_ERRORS:
        raised, number = _OS_ERRORS[kind]
        error = raised(number, message, facts.get("path"))
    else:
        error = OSError(message)
    vars(error).update(facts, kind=kind)
    return error
