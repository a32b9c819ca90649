"""A native view until it is closed.

Each handle is the only lasting owner of its view, so closing one gives back what the view held even while
the `Workspace` objects live on. Hooks and providers are held here, and only weakly by native code, so that
the collector can see a cycle through them.
"""

import os
import weakref

from . import _native
from ._calls import COMPILER

#: One for each process and set of limits, for as long as a workspace uses it.
_sandboxes: weakref.WeakValueDictionary[tuple[int, str], _native.Sandbox] = weakref.WeakValueDictionary()


class Handle:
    """One view, with the views that were narrowed from it."""

    def __init__(self, view: _native.View, held: list[object], parent: "Handle | None" = None) -> None:
        self._view: _native.View | None = view
        self._held = held
        self._parent = parent
        self._children: weakref.WeakSet[Handle] = weakref.WeakSet()
        #: By process. All the views of one workspace share it.
        self._sandboxes: dict[int, _native.Sandbox] = parent._sandboxes if parent else {}
        if parent:
            parent._children.add(self)
            if parent.is_closed:
                self.close()

    @property
    def is_closed(self) -> bool:
        return self._view is None

    @property
    def view(self) -> _native.View:
        if (view := self._view) is None:
            raise ValueError("the workspace is closed")
        return view

    def sandbox(self) -> _native.Sandbox:
        view, process, own = self.view, os.getpid(), self._sandboxes
        if process not in own:
            key = (process, view.limits_key())
            sandbox = _sandboxes.get(key) or _native.Sandbox(view, COMPILER)
            own.setdefault(process, _sandboxes.setdefault(key, sandbox))
        return own[process]

    def _end_repls(self, view: _native.View) -> None:
        if sandbox := self._sandboxes.get(os.getpid()):
            sandbox.end_repls(view)

    def __del__(self) -> None:
        # Nothing can reach these repls again, not even `close`, and they would keep the workspace open.
        if self._view is not None:
            self._end_repls(self._view)

    def close(self) -> None:
        view, self._view = self._view, None
        if view is None:
            return
        view.stop()
        self._end_repls(view)
        # Another thread may be adding a child, which iterating would not survive.
        while self._children:
            try:
                self._children.pop().close()
            except KeyError:
                break
        self._held, self._sandboxes, self._parent = [], {}, None
