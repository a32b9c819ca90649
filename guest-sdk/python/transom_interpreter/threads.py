"""Runs a script's threads and pools in turn, on the one thread that the sandbox has.

A pool does each piece of work as it is handed in. A thread waits in a queue until something waits for it or
the script ends, and then runs to its own end. It cannot be paused, so one that waits for work which has not
come yet is unwound, as an idle worker can be. To wake it afterwards is an error, so that no work is lost.
"""

import contextvars
import sys
import time
from collections import deque
from collections.abc import Callable
from typing import Any, NoReturn

NO_THREADS = "the sandbox runs threads in turn, each to its end"
_ADVICE = "use ThreadPoolExecutor or a plain loop"

_queued: deque[Any] = deque()
_running: list[Any] = []
_sleep = time.sleep


class _Unwind(BaseException):
    """Ends a thread that nothing can wake."""


class _UnwoundWaiter:
    """Takes the place of an unwound thread among a condition's waiters."""

    def release(self) -> NoReturn:
        # `Condition.notify` would swallow a RuntimeError.
        raise OSError(f"{NO_THREADS}, so one that waited for this cannot go on; {_ADVICE}")


def run_next(*, daemons: bool) -> bool:
    """Runs the thread that has waited longest. False if there is none."""
    thread = next((thread for thread in _queued if daemons or not thread.daemon), None)
    if thread is not None:
        _run(thread)
    return thread is not None


def finish() -> None:
    """As Python does at its exit, runs all but the daemons to their end."""
    while _queued and run_next(daemons=False):
        pass


def _run(thread: Any) -> None:
    threading: Any = sys.modules["threading"]
    _queued.remove(thread)
    _running.append(thread)
    caller, threading._active[thread.ident] = threading.current_thread(), thread
    try:
        (thread._context or contextvars.Context()).run(thread.run)
    except _Unwind:
        pass
    except BaseException:
        thread._invoke_excepthook(thread)
    finally:
        threading._active[thread.ident] = caller
        _running.pop()


def _cannot_go_on() -> NoReturn:
    raise RuntimeError(f"{NO_THREADS}, and none is left that could end this wait; {_ADVICE}")


def sleep(seconds: float, /) -> None:
    """A script may be sleeping so that its threads can work."""
    if not _running:
        finish()
    _sleep(seconds)


def adapt_threading(threading: Any) -> None:
    from _threading_local import local

    def start(thread: Any) -> None:
        if isinstance(thread, threading.Timer):
            raise RuntimeError(f"{NO_THREADS}, so a timer cannot fire while the script runs")
        if thread._started.is_set():
            raise RuntimeError("threads can only be started once")
        thread._ident = threading.get_ident()
        thread._started.set()
        _queued.append(thread)
        time.sleep = sleep  # type: ignore[assignment]

    def join(thread: Any, timeout: float | None = None) -> None:
        if not thread._started.is_set():
            raise RuntimeError("cannot join thread before it is started")
        if thread in _running and timeout is None:
            _cannot_go_on()
        while thread in _queued:
            run_next(daemons=thread.daemon)

    def is_alive(thread: Any) -> bool:
        # A loop that asks this must come to an end.
        if thread in _queued and not thread.daemon:
            join(thread)
        return thread in _queued or thread in _running or thread is threading.main_thread()

    def wait(condition: Any, timeout: float | None = None) -> bool:
        if not condition._is_owned():
            raise RuntimeError("cannot wait on un-acquired lock")
        waiter = threading.Lock()
        waiter.acquire()
        condition._waiters.append(waiter)
        held = condition._release_save()
        try:
            while waiter.locked() and run_next(daemons=timeout is None or not _running):
                pass
        finally:
            condition._acquire_restore(held)
            if waiter.locked():
                condition._waiters.remove(waiter)
        if not waiter.locked():
            return True
        if _running and (timeout is None or _running[-1].daemon):
            condition._waiters.append(_UnwoundWaiter())
            raise _Unwind
        if timeout is None:
            _cannot_go_on()
        _sleep(max(timeout, 0))
        return False

    threading.Thread.start, threading.Thread.join, threading.Thread.is_alive = start, join, is_alive
    threading.Condition.wait = wait
    # This one tells threads apart by `current_thread`.
    threading.local = local


def adapt_executor(executor: Any) -> None:
    """For `ThreadPoolExecutor`, which stands in for `ProcessPoolExecutor` too."""
    from concurrent.futures import Future

    def submit(pool: Any, function: Callable[..., object], /, *arguments: object, **options: object) -> Any:
        if pool._shutdown:
            raise RuntimeError("cannot schedule new futures after shutdown")
        if "_context" not in vars(pool):
            pool._context = pool._create_worker_context()
            pool._context.initialize()
        future: Future[object] = Future()
        try:
            future.set_result(function(*arguments, **options))
        except BaseException as error:
            future.set_exception(error)
        return future

    executor.submit = submit
