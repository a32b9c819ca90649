"""A directory tree behind a policy."""

import copy
import json
import os
import weakref
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any, Literal, NamedTuple

from . import _native
from ._backend import Native
from ._calls import COMPILER, asynchronous, stoppable
from ._policy import Hook, checked_hook
from ._queries import Path, Queries

Paths = Path | Iterable[Path]

#: One for each process and set of limits, for as long as a workspace uses it.
_sandboxes: weakref.WeakValueDictionary[tuple[int, str], _native.Sandbox] = weakref.WeakValueDictionary()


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

    `hide`, `deny` and `allow` are globs. `fs_access(path, kind)` gives a verdict on each entry that
    a query reaches, and `policy` names a component that does. `timeout`, in seconds, and `memory`,
    in bytes, are the most that any query or run may take. `total_memory` bounds the sum of the runs,
    repls, queries and indexes of all the workspaces that are given that same value.
    """

    def __init__(
        self,
        root: Path = ".",
        *,
        hide: Paths = (),
        deny: Paths = (),
        allow: Paths = (),
        hide_from: Paths = (),
        config: Path | None = None,
        fs_access: Hook | None = None,
        policy: Path | None = None,
        index: bool = True,
        timeout: float | None = None,
        memory: int | None = None,
        total_memory: int | None = None,
    ) -> None:
        lists = {"hide": hide, "deny": deny, "allow": allow, "hide_from": hide_from}
        options = {
            "root": root,
            "config": config,
            "index": index,
            "timeout": _duration(timeout),
            "memory": memory,
            "total_memory": total_memory,
        }
        self._view = _native.View(options | {name: _listed(given) for name, given in lists.items()})
        self._own_sandboxes: dict[int, _native.Sandbox] = {}
        self._hooks: tuple[object, ...] = ()
        self._add_hooks(fs_access, policy)

    def _add_hooks(self, fs_access: Hook | None, policy: Path | None) -> None:
        if policy is not None:
            self._view = self._sandbox().narrow(self._view, policy)
        if fs_access is not None:
            # Held here and not natively, so that the collector can see a cycle through it.
            hook = checked_hook(fs_access)
            self._hooks += (hook,)
            self._view = self._view.with_hook(weakref.proxy(hook))
        super().__init__(Native(self._view))

    def _sandbox(self) -> _native.Sandbox:
        process = os.getpid()
        if process not in self._own_sandboxes:
            key = (process, self._view.limits_key())
            sandbox = _sandboxes.get(key) or _native.Sandbox(self._view, COMPILER)
            self._own_sandboxes.setdefault(process, _sandboxes.setdefault(key, sandbox))
        return self._own_sandboxes[process]

    def narrow(
        self, *, hide: Paths = (), deny: Paths = (), fs_access: Hook | None = None, policy: Path | None = None
    ) -> "Workspace":
        """One caller's view. It shares this index, can never see more, and has repls of its own."""
        narrowed = copy.copy(self)
        narrowed._view = self._view.with_rules(_listed(hide), _listed(deny))
        narrowed._add_hooks(fs_access, policy)
        return narrowed

    def refresh(self) -> None:
        """Forgets the hooks' verdicts, which are otherwise asked for once."""
        self._view.refresh()

    @property
    def index_status(self) -> Literal["off", "building", "ready"]:
        """Answers are the same in every state."""
        return self.status["index"]  # type: ignore[no-any-return]

    @property
    def status(self) -> dict[str, Any]:
        """The `index` status and, if there is an index, its `coverage` of the tree."""
        return dict(json.loads(self._view.status()))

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
        return RunResult(*stoppable(self._sandbox().run, self._view, job))

    def call_tool(self, name: str, arguments: Mapping[str, Any] | str) -> ToolReply:
        """Carries out a model's call of one of `tool_schemas()`. Its mistakes come back as text."""
        as_json = arguments if isinstance(arguments, str) else json.dumps(dict(arguments))
        return ToolReply(*stoppable(self._sandbox().call_tool, self._view, name, as_json))

    # These are generated from the table of queries, by `transom-codegen`.
    aglob = asynchronous(Queries.glob)
    agrep = asynchronous(Queries.grep)
    als = asynchronous(Queries.ls)
    aread = asynchronous(Queries.read)
    # The end of what is generated.
    arun = asynchronous(run)
    acall_tool = asynchronous(call_tool, lambda self, name, arguments: name)
