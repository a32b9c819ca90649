"""Pools of processes, whose work is done in turn in the script's own process."""

from collections.abc import Callable, Iterable, Iterator
from itertools import starmap
from typing import Any, Self

type _Function = Callable[..., Any]


def process_pool_executor() -> type:
    """Made when it is first imported, to keep `concurrent.futures` out of the snapshot."""
    from concurrent.futures import ThreadPoolExecutor

    class ProcessPoolExecutor(ThreadPoolExecutor):
        def __init__(
            self,
            max_workers: int | None = None,
            mp_context: object = None,
            initializer: _Function | None = None,
            initargs: tuple[Any, ...] = (),
            *,
            max_tasks_per_child: int | None = None,
        ) -> None:
            super().__init__(max_workers, initializer=initializer, initargs=initargs)

    return ProcessPoolExecutor


class _Result:
    """As `multiprocessing.pool.AsyncResult`."""

    def __init__(self, work: _Function, callback: _Function | None, on_error: _Function | None) -> None:
        from concurrent.futures import ThreadPoolExecutor

        self._done = ThreadPoolExecutor().submit(work)
        if (error := self._done.exception()) is not None and on_error:
            on_error(error)
        elif error is None and callback:
            callback(self.get())

    def get(self, timeout: float | None = None) -> Any:
        return self._done.result()

    def wait(self, timeout: float | None = None) -> None:
        """The work is done already."""

    def ready(self) -> bool:
        return True

    def successful(self) -> bool:
        return self._done.exception() is None


def _as_async(method: _Function) -> _Function:
    def start(
        pool: Pool, *arguments: Any, callback: Any = None, error_callback: Any = None, **options: Any
    ) -> Any:
        # Each of the methods takes three arguments, which the callbacks may follow.
        callback, error_callback = (*arguments[3:], *(callback, error_callback)[len(arguments[3:]) :])
        return _Result(lambda: method(pool, *arguments[:3], **options), callback, error_callback)

    return start


class Pool:
    """As `multiprocessing.pool.Pool`."""

    def __init__(
        self,
        processes: int | None = None,
        initializer: _Function | None = None,
        initargs: Iterable[Any] = (),
        maxtasksperchild: int | None = None,
        context: object = None,
    ) -> None:
        if initializer:
            initializer(*initargs)

    def apply(self, func: _Function, args: Iterable[Any] = (), kwds: dict[str, Any] | None = None) -> Any:
        return func(*args, **(kwds or {}))

    def map(self, func: _Function, iterable: Iterable[Any], chunksize: int | None = None) -> list[Any]:
        return list(map(func, iterable))

    def starmap(self, func: _Function, iterable: Iterable[Any], chunksize: int | None = None) -> list[Any]:
        return list(starmap(func, iterable))

    def imap(self, func: _Function, iterable: Iterable[Any], chunksize: int = 1) -> Iterator[Any]:
        return map(func, iterable)

    imap_unordered = imap
    apply_async, map_async, starmap_async = _as_async(apply), _as_async(map), _as_async(starmap)

    def close(self) -> None:
        """No work is left, and there is no process to end."""

    terminate = join = close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
