"""The standard streams. Output is never buffered, so none is lost when a limit ends the run."""

import io
import sys
from collections.abc import Buffer
from typing import Any

_write = io.FileIO.write
_outputs: dict[str, Any] = {}


class _Output(io.FileIO):
    def write(self, data: Buffer, /) -> int:
        """Writes it all. WASI may take only a part, and the text layer would drop the rest."""
        written = _write(self, data)
        if type(data) is not bytes or written < len(data):
            view = memoryview(data).cast("B")
            while written < len(view):
                written += _write(self, view[written:])
        return written


def reset() -> None:
    """Undoes an earlier script's redirections, and drops the input that it left unread."""
    for descriptor, name in enumerate(("stdout", "stderr"), 1):
        if name not in _outputs or _outputs[name].buffer is None or _outputs[name].closed:
            raw = _Output(descriptor, "w", closefd=False)
            raw.name = f"<{name}>"
            _outputs[name] = io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)
    stdin = open(0, encoding="utf-8", errors="surrogateescape", newline="\n", closefd=False)  # noqa: SIM115
    for name, stream in (_outputs | {"stdin": stdin}).items():
        setattr(sys, name, stream)
        setattr(sys, f"__{name}__", stream)


def flush() -> None:
    """For a script that replaced a stream, or turned its buffering on."""
    for name in _outputs:
        try:  # noqa: SIM105 (`suppress` would be a good part of a short script's time)
            getattr(sys, name).flush()
        except Exception:
            pass
