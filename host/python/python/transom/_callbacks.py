"""What a run is given of its caller's: inputs, functions and an observer of its output.

The native module calls functions and the observer on the run's own thread. One that gives an awaitable is
waited for there. It runs on the caller's event loop if the caller is async, and otherwise on a loop that
lasts for the run. When the run ends, what is still being awaited is cancelled.
"""

import asyncio
import contextlib
import inspect
import threading
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Literal

from ._calls import callers_context, task_loop
from ._queries.values import TooLargeError, dumps, loads

OutputObserver = Callable[[Literal["stdout", "stderr"], bytes], object]
#: It takes the JSON of the arguments. It gives JSON, or else an exception's message and classes.
_NativeFunction = Callable[[str, str | None], tuple[str, list[str] | None]]

#: The sandbox holds these to its own limits. This one only ends a value that holds one list very often.
_MOST_BYTES = 1 << 30
_NEVER_AWAITABLE = frozenset((str, int, float, bool, list, dict, tuple, type(None)))


def _items(field: str, given: Mapping[str, Any] | None) -> list[tuple[str, Any]]:
    if given is None:
        return []
    if not isinstance(given, Mapping):
        raise TypeError(f"{field} must be a dict, not {type(given).__name__}")
    for name in given:
        if not isinstance(name, str):
            raise TypeError(f"a name in {field} must be a str, not {type(name).__name__}")
    return list(given.items())


def _as_json(what: str, value: object) -> str:
    try:
        return dumps(value, _MOST_BYTES)
    except TypeError as error:
        raise TypeError(f"{what} must be a JSON value: {error}") from None
    except TooLargeError:
        raise ValueError(f"{what} is over {_MOST_BYTES} bytes as JSON") from None


def checked_inputs(inputs: Mapping[str, object] | None) -> list[tuple[str, str]]:
    """Each name with its JSON."""
    return [(name, _as_json(f"the input {name!r}", value)) for name, value in _items("inputs", inputs)]


def _message(error: BaseException) -> str:
    """Text that can cross, whatever the exception's own `__str__` does."""
    try:
        return str(error).encode(errors="backslashreplace").decode()
    except Exception:
        return ""


class Callbacks:
    """One run's use of its caller's code."""

    def __init__(self) -> None:
        self._callers_loop = task_loop.get()
        self._own_loop: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()
        #: Cancels what is being awaited, from any thread.
        self._cancel: Callable[[], object] | None = None
        self._is_over = False
        self._observers_error: BaseException | None = None

    def __enter__(self) -> "Callbacks":
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._is_over = True
            cancel = self._cancel
        if cancel:
            # The loop may have closed since.
            with contextlib.suppress(RuntimeError):
                cancel()
        else:
            self._close_loop()
        if self._observers_error and exception[0] is None:
            raise self._observers_error

    def functions(
        self, given: Mapping[str, Callable[..., object]] | None
    ) -> list[tuple[str, _NativeFunction]]:
        """The functions in the native module's terms."""
        return [(name, self._function(name, function)) for name, function in _items("functions", given)]

    def _function(self, name: str, function: Callable[..., object]) -> _NativeFunction:
        if not callable(function):
            raise TypeError(f"the function {name!r} must be callable, not {type(function).__name__}")
        in_context, what = callers_context().run, f"the result of {name}()"

        def call(arguments: str, keywords: str | None) -> tuple[str, list[str] | None]:
            try:
                result = in_context(function, *loads(arguments), **(loads(keywords) if keywords else {}))
                if type(result) not in _NEVER_AWAITABLE and inspect.isawaitable(result):
                    result = in_context(self._wait_for, result)
                return _as_json(what, result), None
            except BaseException as error:
                return _message(error), [kind.__name__ for kind in type(error).__mro__[:-1]]

        return call

    def observer(self, on_output: OutputObserver | None) -> OutputObserver | None:
        """If it raises, the run is cancelled and the exception goes to the run's caller."""
        if on_output is None:
            return None
        if not callable(on_output):
            raise TypeError(f"on_output must be callable, not {type(on_output).__name__}")
        in_context = callers_context().run

        def observe(stream: Literal["stdout", "stderr"], data: bytes) -> None:
            try:
                if inspect.isawaitable(result := in_context(on_output, stream, data)):
                    in_context(self._wait_for, result)
            except BaseException as error:
                if not self._is_over:
                    self._observers_error = error
                raise

        return observe

    def _wait_for(self, awaitable: Awaitable[object]) -> object:
        try:
            with self._lock:
                wait = self._start(awaitable)
            return wait()
        finally:
            with self._lock:
                self._cancel, is_over = None, self._is_over
            if is_over:
                self._close_loop()

    def _start(self, awaitable: Awaitable[object]) -> Callable[[], object]:
        """Gives what waits for the result."""
        if self._is_over:
            getattr(awaitable, "close", lambda: None)()
            raise asyncio.CancelledError
        if self._callers_loop:
            future = asyncio.run_coroutine_threadsafe(_awaited(awaitable), self._callers_loop)
            self._cancel = future.cancel
            return future.result
        loop = self._own_loop = self._own_loop or asyncio.new_event_loop()
        task = loop.create_task(_awaited(awaitable))
        self._cancel = lambda: loop.call_soon_threadsafe(task.cancel)
        return lambda: loop.run_until_complete(task)

    def _close_loop(self) -> None:
        loop, self._own_loop = self._own_loop, None
        if loop:
            loop.close()


async def _awaited(awaitable: Awaitable[object]) -> object:
    return await awaitable
