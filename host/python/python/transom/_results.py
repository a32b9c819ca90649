"""What a run and a page of a file give."""

import functools
from typing import Any, Literal, NamedTuple

from ._queries.values import loads


class ReadPage(NamedTuple):
    """Lines of a file. `next_line` is set if it is `truncated`, and `total_lines` once the end is reached."""

    path: str
    text: str
    lossy: bool
    clipped: bool
    truncated: bool
    next_line: int | None
    total_lines: int | None


class _RunFields(NamedTuple):
    outcome: Literal["exited", "timed-out", "out-of-memory", "trapped", "cancelled"]
    exit_code: int
    stdout: str
    stderr: str
    output_truncated: bool
    duration_ms: float


class RunResult(_RunFields):
    """What came of a run. A guest that fails is a result, not an exception."""

    #: The value as JSON text, or None if there is no value.
    value_json: str | None = None
    #: What the guest wrote, exactly. `stderr` also has the sandbox's notes.
    stdout_bytes = b""
    stderr_bytes = b""

    @property
    def has_value(self) -> bool:
        """Tells a `value` that is None from none at all."""
        return self.value_json is not None

    @functools.cached_property
    def value(self) -> Any:
        """The script's last expression, or None if it has no JSON form."""
        return None if self.value_json is None else loads(self.value_json)


def run_result(fields: tuple[Any, ...], value_json: str | None, streams: list[bytes]) -> RunResult:
    """A result of the native module's."""
    result = RunResult(*fields)
    result.value_json = value_json
    result.stdout_bytes, result.stderr_bytes = streams
    return result
