"""Native calls that Ctrl-C or a task's cancellation can stop."""

import asyncio
import functools
import os
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar

from ._native import Cancel

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

#: Compiles a guest in a child process. It is isolated, so that it imports nothing from a workspace.
COMPILER = [
    *(sys.executable, "-I", "-S", "-c"),
    "import sys; sys.path.append(sys.argv[1]); import _native; _native.serve_as_compiler()",
    os.path.dirname(os.path.abspath(__file__)),
]

_task_cancel: ContextVar[Cancel | None] = ContextVar("transom_cancel", default=None)


@functools.cache
def _worker(process: int) -> ThreadPoolExecutor:
    """A forked child has none of its parent's threads."""
    return ThreadPoolExecutor(thread_name_prefix=f"transom-{process}")


def stoppable(call: Callable[..., _Result], *arguments: object) -> _Result:
    """Calls `call(*arguments, cancel)`."""
    cancel = _task_cancel.get() or Cancel()
    if threading.current_thread() is not threading.main_thread():
        return call(*arguments, cancel)
    # Only the main thread handles signals, and only while it is not in native code.
    try:
        return _worker(os.getpid()).submit(call, *arguments, cancel).result()
    except BaseException:
        cancel.cancel()
        raise


def asynchronous(
    blocking: Callable[_Arguments, _Result],
) -> Callable[_Arguments, Coroutine[Any, Any, _Result]]:
    """The same function on a thread. Cancelling the task stops its work."""

    @functools.wraps(blocking)
    async def call(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        cancel = Cancel()

        def work() -> _Result:
            _task_cancel.set(cancel)
            return blocking(*args, **kwargs)

        try:
            return await asyncio.to_thread(work)
        finally:
            cancel.cancel()

    return call
