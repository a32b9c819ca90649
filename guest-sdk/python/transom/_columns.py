"""Turns the columns of `transom:fs/columns` into rows, leaving the loops to built-in functions."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat
from typing import Any

from ._queries import NO_LINES, Entry, FileCount, Match, from_columns

_KINDS = ("file", "dir", "symlink", "other")


def strings(runs: list[Any]) -> Iterator[str]:
    def split() -> Iterator[list[str]]:
        # Each run is freed once it is split, so that the text is never held twice.
        runs.reverse()
        while runs:
            run = runs.pop()
            yield run.text.split("\0", run.count - 1)

    return chain.from_iterable(split())


def counts(columns: Any) -> Iterator[FileCount]:
    return from_columns(FileCount, strings(columns.path), _u64s(columns.count))


def matches(columns: Any) -> Iterator[Match]:
    lines = _u64s(columns.line).tolist()
    return from_columns(
        Match,
        chain.from_iterable(map(repeat, strings(columns.files), _u32s(columns.rows_in_file), strict=True)),
        lines,
        strings(columns.text),
        _u32s(columns.column),
        lines if columns.end_line == columns.line else _u64s(columns.end_line),
        _u32s(columns.end_column),
        _u32s(columns.text_column),
        _string_lists(columns.before),
        _string_lists(columns.after),
        _bools(columns.clipped),
        _bools(columns.lossy),
    )


def entries(columns: Any) -> Iterator[Entry]:
    return from_columns(
        Entry,
        strings(columns.path),
        [_KINDS[kind] for kind in columns.kind],
        _optional_numbers(columns.size),
        _optional_numbers(columns.modified_ms),
        _optional_strings(columns.target, len(columns.kind)),
        _optional_strings(columns.denied, len(columns.kind)),
    )


def _u32s(column: bytes) -> memoryview:
    return memoryview(column).cast("I")


def _u64s(column: bytes) -> memoryview:
    return memoryview(column).cast("Q")


def _bools(column: bytes) -> Iterable[bool]:
    return map(bool, column) if 1 in column else repeat(False)


def _string_lists(column: Any) -> Iterable[list[str]]:
    if column is None:
        return repeat(NO_LINES)
    return map(list, map(islice, repeat(strings(column.strings)), _u32s(column.lengths)))


def _optional_numbers(column: Any) -> list[int | None]:
    numbers: list[Any] = memoryview(column.values).cast("q").tolist()
    for row in _u32s(column.absent):
        numbers[row] = None
    return numbers


def _optional_strings(column: list[tuple[int, str]], rows: int) -> list[str | None]:
    texts: list[str | None] = [None] * rows
    for row, text in column:
        texts[row] = text
    return texts
