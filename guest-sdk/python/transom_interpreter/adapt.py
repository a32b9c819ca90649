"""Fits standard modules to the sandbox: what can work does, and what cannot says why."""

import errno
import sys
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn

import transom

from . import packages, pools, sqlite, threads

_NO_NETWORK = "sockets are not available: the sandbox has no network"
_NO_PROCESSES = (
    "subprocesses are not available: the sandbox cannot start programs; use glob, grep, ls and read"
)
_NO_THREADS = f"{threads.NO_THREADS}; start them with threading.Thread"

#: What the file names of our own code, and of the import system's, start with.
OUR_CODE = "<transom"
_HIDDEN_FRAMES = (OUR_CODE, "<frozen importlib._bootstrap")

_ADAPTERS: dict[str, Callable[[Any], None]] = {}


def after_import(name: str, module: ModuleType) -> None:
    if name in _ADAPTERS:
        _ADAPTERS[name](module)


def _adapts(name: str) -> Callable[[Callable[[Any], None]], None]:
    return lambda adapter: _ADAPTERS.__setitem__(name, adapter)


def _refuse(owner: object, names: str, reason: str) -> None:
    def refuse(*_: object, **__: object) -> NoReturn:
        # As when a system runs out of threads.
        raise RuntimeError(reason) if reason is _NO_THREADS else OSError(errno.ENOTSUP, reason)

    for name in names.split():
        setattr(owner, name, refuse)


@_adapts("socket")
def _socket(socket: Any) -> None:
    _refuse(socket.socket, "__init__", _NO_NETWORK)
    _refuse(
        socket, "socketpair getaddrinfo getnameinfo gethostbyname gethostbyname_ex gethostbyaddr", _NO_NETWORK
    )


@_adapts("subprocess")
def _subprocess(subprocess: Any) -> None:
    _refuse(subprocess.Popen, "__init__", _NO_PROCESSES)


@_adapts("multiprocessing.context")
def _multiprocessing(context: Any) -> None:
    _refuse(context.process.BaseProcess, "start", _NO_PROCESSES)
    _refuse(context.BaseContext, "Manager Pipe Queue SimpleQueue JoinableQueue", _NO_PROCESSES)


@_adapts("concurrent.futures.process")
def _process_pool(process: Any) -> None:
    process.ProcessPoolExecutor = pools.process_pool_executor()


@_adapts("multiprocessing.pool")
def _pool(pool: Any) -> None:
    pool.Pool = pool.ThreadPool = pools.Pool


@_adapts("concurrent.futures.thread")
def _thread_pool(thread: Any) -> None:
    threads.adapt_executor(thread.ThreadPoolExecutor)


@_adapts("queue")
def _queue(queue: Any) -> None:
    """The one in C would wait without letting a thread run."""
    queue.SimpleQueue = queue._PySimpleQueue


@_adapts("os")
def _os(module: Any) -> None:
    def missing(name: str) -> NoReturn:
        # Libraries look for these to learn what works, so they must stay absent.
        starts_process = name.startswith(("fork", "spawn", "posix_spawn", "wait", "kill", "pipe"))
        reason = f": {_NO_PROCESSES}" if starts_process else ""
        raise AttributeError(f"module 'os' has no attribute {name!r}{reason}", name=name, obj=module)

    _refuse(module, "system execv execve", _NO_PROCESSES)
    module.__getattr__ = missing
    # WASI's own exit keeps only whether the status was 0.
    module._exit = sys.exit


@_adapts("time")
def _time(clocks: Any) -> None:
    """The C library counts processor time from the build. The monotonic clock starts with the instance."""
    clocks.process_time, clocks.process_time_ns = clocks.monotonic, clocks.monotonic_ns


@_adapts("_thread")
def _thread(thread: Any) -> None:
    _refuse(thread, "start_new_thread start_new start_joinable_thread", _NO_THREADS)


_adapts("threading")(threads.adapt_threading)
_adapts("zoneinfo")(packages.adapt_zoneinfo)


@_adapts("asyncio.selector_events")
def _asyncio(events: Any) -> None:
    """With no sockets, threads or signals, an event loop waits only for its timers."""

    def wait(_: object, timeout: float | None = None) -> list[object]:
        if timeout != 0 and threads.run_next(daemons=timeout is None):
            return []
        if timeout is None:
            raise RuntimeError("every task is waiting, and nothing in the sandbox can wake one")
        time.sleep(timeout)
        return []

    for name in ("_make_self_pipe", "_close_self_pipe", "_write_to_self"):
        setattr(events.BaseSelectorEventLoop, name, lambda _: None)
    events.selectors.DefaultSelector = type("Timers", (events.selectors.SelectSelector,), {"select": wait})


@_adapts("sqlite3.dbapi2")
def _sqlite(module: Any) -> None:
    module.connect, module.Connection = sqlite.connect, sqlite.Connection


@_adapts("yaml")
def _yaml(yaml: Any) -> None:
    """The classes that would be written in C differ only in speed."""
    for name in ("BaseLoader", "SafeLoader", "FullLoader", "Loader", "SafeDumper", "Dumper"):
        setattr(yaml, f"C{name}", getattr(yaml, name))


@_adapts("tempfile")
def _tempfile(tempfile: Any) -> None:
    _refuse(tempfile, "_get_default_tempdir", "the sandbox cannot write files; use io.BytesIO or io.StringIO")


@_adapts("glob")
def _glob(glob: Any) -> None:
    """`import glob` takes the name of our function, so calling the module calls that."""
    glob.__class__ = type("module", (ModuleType,), {"__call__": staticmethod(transom.glob)})


@_adapts("traceback")
def _traceback(traceback: Any) -> None:
    format_frame = traceback.StackSummary.format_frame_summary

    def format_unless_ours(stack: object, frame: Any, **options: object) -> object:
        return None if frame.filename.startswith(_HIDDEN_FRAMES) else format_frame(stack, frame, **options)

    traceback.StackSummary.format_frame_summary = format_unless_ours
