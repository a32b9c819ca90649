"""A directory tree behind a policy."""

import copy
import json
import os
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from pathlib import PurePath
from typing import Any, Literal

from . import _native
from ._backend import Native
from ._callbacks import Callbacks, OutputObserver, checked_inputs
from ._calls import COMPILER, asynchronous, stoppable
from ._mounts import Content, Storage, checked_files, checked_mounts
from ._policy import Audit, Hook, checked_hooks
from ._queries import Path, Queries
from ._queries.arguments import checked
from ._results import ReadPage, RunResult, run_result
from ._tools import ToolReply, tool_reply

Paths = Path | Iterable[Path]

#: The working directory, unless there are mounts.
_DEFAULT_ROOT = PurePath(".")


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

    `extractors` maps globs to components that give `read` and `grep` the text of the files that match.
    PDF, Office and compressed files need none.

    `audit(event)` gets a dict for each query, run and call of a function, which has the `label`.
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
        python_path: Paths = (),
        extractors: Mapping[str, Path] | None = None,
        config: Path | None = None,
        policy_files: bool = True,
        fs_access: Hook | None = None,
        policy: Path | None = None,
        index: bool = True,
        timeout: float | None = None,
        memory: int | None = None,
        total_memory: int | None = None,
        label: str | None = None,
        audit: Audit | None = None,
    ) -> None:
        if root is None and mounts is None:
            raise TypeError("a workspace needs a root or mounts")
        held: list[object] = []
        audits: list[object] = []
        lists = {
            "hide": hide,
            "deny": deny,
            "allow": allow,
            "hide_from": hide_from,
            "python_path": python_path,
        }
        options = {
            "root": None if root is _DEFAULT_ROOT else root,
            # An empty dict of mounts must not serve the working directory.
            "default_root": root if mounts is None else None,
            "mounts": checked_mounts({} if mounts is None else mounts, held),
            "extractors": list((extractors or {}).items()),
            "config": config,
            "policy_files": policy_files,
            "index": index,
            "timeout": _duration(timeout),
            "memory": memory,
            "total_memory": total_memory,
            "compiler": COMPILER,
            "hooks": checked_hooks(fs_access, policy, label, audit, held, audits),
        }
        tenant = _native.Tenant(options | {name: _listed(given) for name, given in lists.items()})
        self._adopt(tenant, held, audits)

    def _adopt(self, tenant: _native.Tenant, held: list[object], audits: list[object]) -> None:
        self._tenant = tenant
        # Native code holds hooks and providers only weakly, so that the collector can see a cycle
        # through them. This keeps them alive.
        self._held = held
        # These outlast `close`, since the work that it stops has yet to be logged.
        self._audits = audits
        super().__init__(Native(tenant))

    def narrow(
        self,
        *,
        root: Path | None = None,
        hide: Paths = (),
        deny: Paths = (),
        fs_access: Hook | None = None,
        policy: Path | None = None,
        timeout: float | None = None,
        memory: int | None = None,
        label: str | None = None,
        audit: Audit | None = None,
    ) -> "Workspace":
        """One caller's view. It shares this index, can never see or take more, and has repls of its own.

        With `root`, that directory is its `/`, and the other arguments see paths from there. `timeout` and
        `memory` only lower the limits. `label` and `audit` are added to this view's own.
        """
        held: list[object] = [self._held]
        audits = list(self._audits)
        options = {
            "root": None if root is None else os.fspath(root),
            "hide": _listed(hide),
            "deny": _listed(deny),
            "timeout": _duration(timeout),
            "memory": memory,
            "hooks": checked_hooks(fs_access, policy, label, audit, held, audits),
        }
        # Only finding a root can wait for a hook or a provider.
        if root is None:
            tenant = self._tenant.narrow(options, _native.Cancel())
        else:
            tenant = stoppable(self._tenant.narrow, options)
        narrowed = copy.copy(self)
        narrowed._adopt(tenant, held, audits)
        return narrowed

    def read_page(
        self,
        path: Path,
        *,
        line: int = 1,
        limit: int | None = 2000,
        max_columns: int | None = 0,
        encoding: str | None = None,
    ) -> ReadPage:
        """One page of a file's lines, with where it stands in the file."""
        page = json.loads(stoppable(self._tenant.ask_json, "read", json.dumps(checked(**locals()))))
        return ReadPage._make(page.get(field) for field in ReadPage._fields)

    def read_bytes(self, path: Path, *, offset: int = 0, limit: int | None = None) -> bytes:
        """A file's own bytes: all of them, or at most `limit` from `offset`."""
        request = checked(path=path, offset=offset, limit=limit)
        most = None if limit is None else request["limit"]
        return stoppable(self._tenant.read_bytes, request["path"], request["offset"], most)

    def update(self, mount: str, files: Mapping[str, Content | None]) -> None:
        """Writes files in a mount that was given as a dict. None removes a file or a whole directory.

        It makes all the changes or none, and the next query sees them.
        """
        self._tenant.update(mount, checked_files(files, may_remove=True))

    def changed(self, mount: str, paths: Paths = "") -> None:
        """Says what was added, written or removed in a provider's mount, so that the next query asks again.

        A directory stands for all that is under it. The default is everything.
        """
        self._tenant.changed(mount, _listed(paths))

    def close(self) -> None:
        """Stops this view and those narrowed from it, and ends their repls. Later use raises `ValueError`.

        Closing the workspace itself also gives back its index, its watches and its mounts' memory.
        """
        self._tenant.close()
        self._held.clear()

    @property
    def closed(self) -> bool:
        """Whether this view, or one that it was narrowed from, was closed."""
        return self._tenant.is_closed()

    def __enter__(self) -> "Workspace":
        if self.closed:
            raise ValueError("the workspace is closed")
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def refresh(self) -> None:
        """Forgets the hooks' verdicts, which are otherwise asked for once."""
        self._tenant.refresh()

    @property
    def index_status(self) -> Literal["off", "building", "ready"]:
        """Answers are the same in every state."""
        return self.status["index"]  # type: ignore[no-any-return]

    @property
    def status(self) -> dict[str, Any]:
        """The `index` status and, if there is an index, its `coverage` of the tree."""
        return dict(json.loads(self._tenant.status()))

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
        inputs: Mapping[str, object] | None = None,
        functions: Mapping[str, Callable[..., object]] | None = None,
        on_output: OutputObserver | None = None,
        value: bool = True,
    ) -> RunResult:
        """Runs a script, or WebAssembly given as bytes. Runs with one `repl` share their variables.

        `inputs` become its variables, and it can call `functions`, which may be async. All that crosses is
        JSON. `on_output(stream, data)` sees its output as it is written. With `value=False` the script
        spends nothing on the result's `value`.
        """
        with Callbacks() as callbacks:
            job = {
                "code": code.encode() if isinstance(code, str) else code,
                "language": language if isinstance(code, str) else None,
                "args": _listed(args),
                "stdin": stdin.encode() if isinstance(stdin, str) else stdin,
                "timeout": _duration(timeout),
                "memory": memory,
                "repl": repl,
                "inputs": checked_inputs(inputs),
                "functions": callbacks.functions(functions),
                "on_output": callbacks.observer(on_output),
                "value": value,
            }
            return run_result(*stoppable(self._tenant.run, job))

    def end_repl(self, name: str) -> bool:
        """Forgets the variables of this view's repl of that name, and says whether there was one."""
        return self._tenant.end_repl(name)

    def call_tool(self, name: str, arguments: Mapping[str, Any] | str, *, repl: bool = True) -> ToolReply:
        """Carries out a model's call of one of `tool_schemas()`. Its mistakes come back as text.

        Without `repl`, a run that names one is refused, so that callers of one view share no variables.
        """
        as_json = arguments if isinstance(arguments, str) else json.dumps(dict(arguments))
        return tool_reply(stoppable(self._tenant.call_tool, name, as_json, repl))

    # These are generated from the table of queries, by `transom-codegen`.
    aglob = asynchronous(Queries.glob)
    agrep = asynchronous(Queries.grep)
    als = asynchronous(Queries.ls)
    aread = asynchronous(Queries.read)
    aoutline = asynchronous(Queries.outline)
    # The end of what is generated.
    aread_page = asynchronous(read_page, lambda *_, **__: "read")
    aread_bytes = asynchronous(read_bytes, lambda *_, **__: "read")
    arun = asynchronous(run)
    acall_tool = asynchronous(call_tool, lambda self, name, arguments, *, repl=True: name)
