"""Native calls that Ctrl-C or a task's cancellation can stop."""

import asyncio
import functools
import json
import os
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context, ContextVar, copy_context
from typing import Any, ParamSpec, TypeVar

from ._native import Cancel, tool_definitions

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

#: Compiles a guest in a child process. It is isolated, so that it imports nothing from a workspace.
COMPILER = [
    *(sys.executable, "-I", "-S", "-c"),
    "import sys; sys.path.append(sys.argv[1]); import _native; _native.serve_as_compiler()",
    os.path.dirname(os.path.abspath(__file__)),
]

#: These are set while a thread does the work of an async call.
_task_cancel: ContextVar[Cancel | None] = ContextVar("transom_cancel", default=None)
task_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("transom_loop", default=None)

#: For runs, more than a sandbox runs at once, so that they wait in its bounded queue.
_RUN_THREADS = 256
#: For each kind of query. It is more than the cores, so that a few slow ones do not hold up the rest.
_QUERY_THREADS = max(16, 2 * (os.cpu_count() or 1))
_TOOLS = frozenset(tool["name"] for tool in json.loads(tool_definitions(None, False, True)))


@functools.cache
def _workers(process: int, kind: str) -> ThreadPoolExecutor:
    """Each kind of call has its own threads, so that a flood of one cannot hold up another.

    The process is part of the key because a forked child has none of its parent's threads.
    """
    threads = _RUN_THREADS if kind == "run" else _QUERY_THREADS
    return ThreadPoolExecutor(threads, thread_name_prefix=f"transom-{kind}-{process}")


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


def callers_context() -> Context:
    """The caller's context variables, for their own code. Calls that it makes are no part of this one."""
    context = copy_context()
    context.run(_task_cancel.set, None)
    context.run(task_loop.set, None)
    return context


def asynchronous(
    blocking: Callable[_Arguments, _Result], tool_of: Callable[_Arguments, str] | None = None
) -> Callable[_Arguments, Coroutine[Any, Any, _Result]]:
    """The same function on a thread. Cancelling the task stops its work.

    It shares threads with the tool of its own name, or with the one that `tool_of` picks for a call.
    """

    @functools.wraps(blocking)
    async def call(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        cancel, loop = Cancel(), asyncio.get_running_loop()
        tool = tool_of(*args, **kwargs) if tool_of else blocking.__name__
        workers = _workers(os.getpid(), tool if tool in _TOOLS else "unknown")

        def work() -> _Result:
            _task_cancel.set(cancel)
            task_loop.set(loop)
            return blocking(*args, **kwargs)

        try:
            return await asyncio.wrap_future(workers.submit(copy_context().run, work))
        finally:
            cancel.cancel()

    return call
