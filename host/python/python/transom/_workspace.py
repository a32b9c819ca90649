"""A directory tree behind a policy."""

import copy
import json
import os
import weakref
from collections.abc import Iterable, Mapping
from datetime import timedelta
from pathlib import PurePath
from typing import Any, Literal, NamedTuple

from . import _native
from ._backend import Native
from ._calls import asynchronous, stoppable
from ._handle import Handle
from ._mounts import Content, Storage, checked_files, checked_mounts
from ._policy import Hook, checked_hook
from ._queries import Path, Queries

Paths = Path | Iterable[Path]

#: The working directory, unless there are mounts.
_DEFAULT_ROOT = PurePath(".")


class RunResult(NamedTuple):
    """What came of a run. A guest that fails is a result, not an exception."""

    outcome: Literal["exited", "timed-out", "out-of-memory", "trapped", "cancelled"]
    exit_code: int
    stdout: str
    stderr: str
    output_truncated: bool
    duration_ms: float


class ToolReply(NamedTuple):
    """What to tell a model of one call."""

    text: str
    is_error: bool


def tool_schemas() -> list[dict[str, Any]]:
    """Each tool's `name`, `description` and `input_schema`, for `Workspace.call_tool`."""
    return list(json.loads(_native.tool_definitions()))


def _listed(given: Paths) -> list[str]:
    """One string is one item. Taken as its characters, it would hide nothing that was meant."""
    return [os.fspath(one) for one in ([given] if isinstance(given, str | os.PathLike) else given)]


def _duration(seconds: float | None) -> timedelta | None:
    if seconds is not None and not seconds > 0:
        raise ValueError("timeout must be above 0 seconds")
    return None if seconds is None else timedelta(seconds=seconds)


class Workspace(Queries):
    """A directory tree behind a policy. Open it once, and share it between threads and tasks.

    `mounts` shows more storage as directories at the top, each under its name: a path, a `Git`, a dict
    of files or a `Provider`. With mounts there is a root only if one is given.

    `hide`, `deny` and `allow` are globs. `fs_access(path, kind)` gives a verdict on each entry that
    a query reaches, and `policy` names a component that does. `timeout`, in seconds, and `memory`,
    in bytes, are the most that any query or run may take. `total_memory` bounds the sum of the runs,
    repls, queries and indexes of all the workspaces that are given that same value.
    """

    def __init__(
        self,
        root: Path | None = _DEFAULT_ROOT,
        *,
        mounts: Mapping[str, Storage] | None = None,
        hide: Paths = (),
        deny: Paths = (),
        allow: Paths = (),
        hide_from: Paths = (),
        config: Path | None = None,
        policy_files: bool = True,
        fs_access: Hook | None = None,
        policy: Path | None = None,
        index: bool = True,
        timeout: float | None = None,
        memory: int | None = None,
        total_memory: int | None = None,
    ) -> None:
        if root is None and mounts is None:
            raise TypeError("a workspace needs a root or mounts")
        held: list[object] = []
        lists = {"hide": hide, "deny": deny, "allow": allow, "hide_from": hide_from}
        options = {
            "root": None if root is _DEFAULT_ROOT else root,
            # An empty dict of mounts must not serve the working directory.
            "default_root": root if mounts is None else None,
            "mounts": checked_mounts({} if mounts is None else mounts, held),
            "config": config,
            "policy_files": policy_files,
            "index": index,
            "timeout": _duration(timeout),
            "memory": memory,
            "total_memory": total_memory,
        }
        view = _native.View(options | {name: _listed(given) for name, given in lists.items()})
        # Closing the workspace closes this too, though hooks narrow it further.
        self._own = Handle(view, held)
        self._add_hooks(fs_access, policy)

    def _add_hooks(self, fs_access: Hook | None, policy: Path | None) -> None:
        handle = self._own
        if policy is not None:
            handle = Handle(handle.sandbox().narrow(handle.view, policy), [], handle)
        if fs_access is not None:
            hook = checked_hook(fs_access)
            handle = Handle(handle.view.with_hook(weakref.proxy(hook)), [hook], handle)
        self._handle = handle
        super().__init__(Native(handle))

    def narrow(
        self,
        *,
        root: Path | None = None,
        hide: Paths = (),
        deny: Paths = (),
        fs_access: Hook | None = None,
        policy: Path | None = None,
    ) -> "Workspace":
        """One caller's view. It shares this index, can never see more, and has repls of its own.

        With `root`, that directory is its `/`, and the other arguments see paths from there.
        """
        view = self._handle.view
        if root is not None:
            if not os.fspath(root):
                raise ValueError("root must name a directory")
            view = stoppable(view.with_root, os.fspath(root))
        narrowed = copy.copy(self)
        narrowed._own = Handle(view.with_rules(_listed(hide), _listed(deny)), [], self._handle)
        narrowed._add_hooks(fs_access, policy)
        return narrowed

    def update(self, mount: str, files: Mapping[str, Content | None]) -> None:
        """Writes files in a mount that was given as a dict. None removes a file or a whole directory.

        It makes all the changes or none, and the next query sees them.
        """
        self._handle.view.update(mount, checked_files(files, may_remove=True))

    def changed(self, mount: str, paths: Paths = "") -> None:
        """Says what was added, written or removed in a provider's mount, so that the next query asks again.

        A directory stands for all that is under it. The default is everything.
        """
        self._handle.view.changed(mount, _listed(paths))

    def close(self) -> None:
        """Stops this view and those narrowed from it, and ends their repls. Later use raises `ValueError`.

        Closing the workspace itself also gives back its index, its watches and its mounts' memory.
        """
        self._own.close()

    @property
    def closed(self) -> bool:
        """Whether this view, or one that it was narrowed from, was closed."""
        return self._handle.is_closed

    def __enter__(self) -> "Workspace":
        _ = self._handle.view
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def refresh(self) -> None:
        """Forgets the hooks' verdicts, which are otherwise asked for once."""
        self._handle.view.refresh()

    @property
    def index_status(self) -> Literal["off", "building", "ready"]:
        """Answers are the same in every state."""
        return self.status["index"]  # type: ignore[no-any-return]

    @property
    def status(self) -> dict[str, Any]:
        """The `index` status and, if there is an index, its `coverage` of the tree."""
        return dict(json.loads(self._handle.view.status()))

    def run(
        self,
        code: str | bytes,
        language: Literal["python", "javascript", "typescript", "wat"] = "python",
        *,
        args: Paths = (),
        stdin: str | bytes = b"",
        timeout: float | None = None,
        memory: int | None = None,
        repl: str | None = None,
    ) -> RunResult:
        """Runs a script, or WebAssembly given as bytes. Runs with one `repl` share their variables."""
        job = {
            "code": code.encode() if isinstance(code, str) else code,
            "language": language if isinstance(code, str) and language != "wat" else None,
            "args": _listed(args),
            "stdin": stdin.encode() if isinstance(stdin, str) else stdin,
            "timeout": _duration(timeout),
            "memory": memory,
            "repl": repl,
        }
        return RunResult(*stoppable(self._handle.sandbox().run, self._handle.view, job))

    def call_tool(self, name: str, arguments: Mapping[str, Any] | str) -> ToolReply:
        """Carries out a model's call of one of `tool_schemas()`. Its mistakes come back as text."""
        as_json = arguments if isinstance(arguments, str) else json.dumps(dict(arguments))
        return ToolReply(*stoppable(self._handle.sandbox().call_tool, self._handle.view, name, as_json))

    # These are generated from the table of queries, by `transom-codegen`.
    aglob = asynchronous(Queries.glob)
    agrep = asynchronous(Queries.grep)
    als = asynchronous(Queries.ls)
    aread = asynchronous(Queries.read)
    # The end of what is generated.
    arun = asynchronous(run)
    acall_tool = asynchronous(call_tool, lambda self, name, arguments: name)
