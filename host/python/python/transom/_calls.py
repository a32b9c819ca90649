"""Native calls that Ctrl-C or a task's cancellation can stop."""

import asyncio
import functools
import os
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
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


#: More than a sandbox runs at once, so that runs wait in its queue, where their deadlines hold.
_THREADS = 256


@functools.cache
def _workers(process: int, purpose: str) -> ThreadPoolExecutor:
    """Long runs must not hold up queries, and a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(_THREADS, thread_name_prefix=f"transom-{purpose}-{process}")


def stoppable(call: Callable[..., _Result], *arguments: object) -> _Result:
    """Calls `call(*arguments, cancel)`."""
    cancel = _task_cancel.get() or Cancel()
    if threading.current_thread() is not threading.main_thread():
        return call(*arguments, cancel)
    # Only the main thread handles signals, and only while it is not in native code.
    try:
        future = _workers(os.getpid(), "main").submit(call, *arguments, cancel)
    except RuntimeError:
        # The interpreter is exiting, and starts no more threads.
        return call(*arguments, cancel)
    try:
        return future.result()
    except BaseException:
        cancel.cancel()
        raise


def asynchronous(
    blocking: Callable[_Arguments, _Result], purpose: str = "queries"
) -> Callable[_Arguments, Coroutine[Any, Any, _Result]]:
    """The same function on a thread. Cancelling the task stops its work."""

    @functools.wraps(blocking)
    async def call(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        cancel = Cancel()

        def work() -> _Result:
            _task_cancel.set(cancel)
            return blocking(*args, **kwargs)

        try:
            return await asyncio.wrap_future(_workers(os.getpid(), purpose).submit(copy_context().run, work))
        finally:
            cancel.cancel()

    return call
