"""The kinds of storage that a workspace can mount, checked and put in the native module's terms."""

import inspect
import os
import weakref
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, NamedTuple, Protocol

from ._queries import Path

#: A listing ends here with an error, so that an endless one cannot fill memory.
_MOST_ENTRIES = 1_000_000
_CONCURRENCY = 32

Content = str | bytes | bytearray | memoryview


@dataclass(frozen=True, slots=True)
class Git:
    """A commit of the repository at `dir`, to mount with no checkout. It is fixed at opening."""

    dir: Path
    revision: str


class ProviderEntry(NamedTuple):
    """A name in a provider's directory. `modified` is in seconds since 1970."""

    name: str
    kind: Literal["file", "dir", "symlink"] = "file"
    modified: float = 0.0


class Provider(Protocol):
    """Storage of your own. Paths are relative to its top, which is `""`.

    Its methods are called on several threads at once: 32, or as many as its `concurrency` attribute says.
    """

    def list(self, path: str, /) -> Iterable[str | ProviderEntry]:
        """A directory's entries. A plain name is a file's, or a directory's if it ends in `/`."""

    def read(self, path: str, /) -> Content:
        """A file's whole content, or a symlink's target."""


Storage = Path | Git | Mapping[str, Content] | Provider


def _encoded(content: object, path: str) -> bytes:
    if isinstance(content, str):
        return content.encode()
    if isinstance(content, bytes | bytearray | memoryview):
        return bytes(content)
    raise TypeError(f"the content of {path!r} must be str or bytes, not {type(content).__name__}")


def _entry(given: object) -> ProviderEntry:
    if isinstance(given, str):
        return ProviderEntry(given[:-1], "dir") if given.endswith("/") else ProviderEntry(given)
    if isinstance(given, ProviderEntry):
        return given
    raise TypeError(f"an entry must be a str or a ProviderEntry, not {type(given).__name__}")


class CheckedProvider:
    """An answer of the wrong type is a failure, so that a forgotten `return` is never an empty one."""

    def __init__(self, provider: Provider) -> None:
        if inspect.iscoroutinefunction(provider.list) or inspect.iscoroutinefunction(provider.read):
            raise TypeError("a provider's list and read run on threads, and cannot be async")
        self.concurrency = getattr(provider, "concurrency", _CONCURRENCY)
        if not isinstance(self.concurrency, int) or not 1 <= self.concurrency <= 256:
            raise ValueError("a provider's concurrency must be a whole number from 1 to 256")
        self._provider = provider

    def list(self, path: str) -> Iterable[ProviderEntry]:
        given = self._provider.list(path)
        if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
            raise TypeError(f"list must return a list of entries, not {type(given).__name__}")
        entries = [_entry(one) for one in islice(given, _MOST_ENTRIES + 1)]
        if len(entries) > _MOST_ENTRIES:
            raise ValueError(f"a directory can have at most {_MOST_ENTRIES} entries")
        return entries

    def read(self, path: str) -> bytes:
        return _encoded(self._provider.read(path), path)


def checked_files(files: Mapping[str, Content | None], *, may_remove: bool) -> list[tuple[str, bytes | None]]:
    """Paths with their bytes, or with None to remove them."""
    if not isinstance(files, Mapping):
        raise TypeError(f"files must be a dict of paths and contents, not {type(files).__name__}")
    checked = []
    for given, content in files.items():
        path = os.fsdecode(given)
        # A lone surrogate raises here, with its position.
        path.encode()
        checked.append((path, None if may_remove and content is None else _encoded(content, path)))
    return checked


def checked_mounts(mounts: Mapping[str, Storage], held: list[object]) -> list[tuple[str, dict[str, Any]]]:
    """Each name with its storage. Providers are added to `held`, and last only as long as that does."""
    if not isinstance(mounts, Mapping):
        raise TypeError(f"mounts must be a dict of names and storage, not {type(mounts).__name__}")
    return [(name, _storage(name, storage, held)) for name, storage in mounts.items()]


def _storage(name: str, storage: Any, held: list[object]) -> dict[str, Any]:
    if isinstance(storage, str | os.PathLike):
        return {"dir": os.fsdecode(storage)}
    if isinstance(storage, Git):
        if not isinstance(storage.revision, str):
            raise TypeError(f"the revision of {name!r} must be a str, not {type(storage.revision).__name__}")
        return {"repository": os.fsdecode(storage.dir), "revision": storage.revision}
    if all(callable(getattr(storage, method, None)) for method in ("list", "read")):
        provider = CheckedProvider(storage)
        held.append(provider)
        return {"provider": weakref.proxy(provider), "concurrency": provider.concurrency}
    if isinstance(storage, Mapping):
        return {"files": checked_files(storage, may_remove=False)}
    raise TypeError(
        f"the mount {name!r} must be a path, a Git, a dict of files or an object with list and read, "
        f"not {type(storage).__name__}"
    )
