"""A read-only backend for deepagents.

Its paths start with `/`, which is the workspace's root and never the host's. Its offsets count from 0,
and its errors are returned, not raised.
"""

import base64
import sys
from datetime import datetime, timezone

from deepagents.backends import CompositeBackend, StateBackend
from deepagents.backends.protocol import (
    BackendProtocol,
    DeleteResult,
    EditResult,
    FileData,
    FileDownloadResponse,
    FileInfo,
    FileUploadResponse,
    GlobResult,
    GrepMatch,
    GrepResult,
    LsResult,
    ReadResult,
    WriteResult,
)
from deepagents.backends.utils import _get_backend_read_file_type, normalize_read_bounds

from .. import Entry, Workspace

#: Where the agent may write, and where deepagents saves large results and old messages.
SCRATCH = "/.scratch/"

_READ_ONLY = "The workspace is read-only"
#: What a failed query raises.
_FAILURES = (OSError, ValueError)
_DOWNLOAD_ERRORS = {
    FileNotFoundError: "file_not_found",
    NotADirectoryError: "file_not_found",
    PermissionError: "permission_denied",
    IsADirectoryError: "is_directory",
    ValueError: "invalid_path",
}
#: These keep one call of the model's from filling the embedder's memory.
_MOST_ROWS = 100_000
_MOST_MEDIA_BYTES = 20 << 20
_MOST_COLUMNS = 100_000
#: A file can claim a time that `datetime` cannot hold.
_YEAR_10000 = 253_402_300_800


def transom_backend(workspace: Workspace) -> CompositeBackend:
    """The workspace, with a directory in the agent's own state at `SCRATCH`."""
    return CompositeBackend(TransomBackend(workspace), {SCRATCH: StateBackend()}, artifacts_root=SCRATCH)


class TransomBackend(BackendProtocol):
    """The workspace alone, to be a route of your own `CompositeBackend`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def ls(self, path: str) -> LsResult:
        try:
            return LsResult(entries=[_info(entry) for entry in self._workspace.ls(_relative(path))])
        except _FAILURES as error:
            return LsResult(error=_message(error))

    def read(self, file_path: str, offset: int = 0, limit: int = 2000) -> ReadResult:
        try:
            # deepagents passes such a file to the model as base64 for its name alone, whatever we say it is.
            if _get_backend_read_file_type(file_path) != "text":
                return self._read_media(_relative(file_path))
            return self._read_lines(_relative(file_path), *normalize_read_bounds(offset, limit))
        except _FAILURES as error:
            return ReadResult(error=_message(error))

    def _read_media(self, path: str) -> ReadResult:
        content = self._workspace.read_bytes(path, limit=_MOST_MEDIA_BYTES + 1)
        if len(content) > _MOST_MEDIA_BYTES:
            return ReadResult(error=f"The file has over {_MOST_MEDIA_BYTES} bytes, too many to show whole")
        return ReadResult(file_data=FileData(content=base64.b64encode(content).decode(), encoding="base64"))

    def _read_lines(self, path: str, offset: int, limit: int) -> ReadResult:
        if limit == 0:
            return ReadResult(file_data=FileData(content="", encoding="utf-8"), no_lines_requested=True)
        page = self._workspace.read_page(path, line=offset + 1, limit=limit, max_columns=0)
        text = FileData(content=page.text.replace("\r\n", "\n"), encoding="utf-8")
        if page.total_lines == 0:
            return ReadResult(file_data=text)
        if not page.text:
            return ReadResult(error=f"The offset {offset} is past the file's {page.total_lines} lines")
        if page.next_line is None:
            total = page.total_lines
            return ReadResult(file_data=text, start_line=offset + 1, end_line=total, total_lines=total)
        last, total = page.next_line - 1, self._count_lines(path)
        total = total if total is not None and total > last else None
        return ReadResult(
            file_data=text, start_line=offset + 1, end_line=last, next_offset=last, total_lines=total
        )

    def _count_lines(self, path: str) -> int | None:
        """A fault further on in the file must not lose the page that was read."""
        try:
            return self._workspace.read_page(path, line=sys.maxsize).total_lines
        except _FAILURES:
            return None

    def grep(
        self,
        pattern: str,
        path: str | None = None,
        glob: str | None = None,
        *,
        max_count: int | None = None,
        ignore_case: bool = False,
    ) -> GrepResult:
        most = _MOST_ROWS if max_count is None else max(0, min(max_count, _MOST_ROWS))
        try:
            rows = self._workspace.grep(
                pattern,
                path=_relative(path),
                glob=[_anchored(glob)] if glob else [],
                literal=True,
                ignore_case=ignore_case,
                max_columns=_MOST_COLUMNS,
                limit=most + 1,
            )
        except _FAILURES as error:
            return GrepResult(error=_message(error))
        matches = [GrepMatch(path=f"/{row.path}", line=row.line, text=row.text) for row in rows[:most]]
        return GrepResult(matches=matches, truncated=len(rows) > most)

    def glob(self, pattern: str, path: str | None = None) -> GlobResult:
        try:
            paths = self._workspace.glob(
                _anchored(pattern), path=_relative(path), kind="file", limit=_MOST_ROWS
            )
        except _FAILURES as error:
            return GlobResult(error=_message(error))
        matches = [FileInfo(path=f"/{found}", is_dir=False) for found in paths]
        return GlobResult(
            matches=matches,
            truncated=paths.truncated,
            truncation_reason="budget" if paths.truncated else None,
        )

    def download_files(self, paths: list[str]) -> list[FileDownloadResponse]:
        return [self._download(path) for path in paths]

    def _download(self, path: str) -> FileDownloadResponse:
        try:
            return FileDownloadResponse(path, content=self._workspace.read_bytes(_relative(path)))
        except _FAILURES as error:
            return FileDownloadResponse(path, error=_DOWNLOAD_ERRORS.get(type(error), _message(error)))

    def write(self, file_path: str, content: str) -> WriteResult:
        return WriteResult(error=_READ_ONLY)

    def edit(self, file_path: str, old_string: str, new_string: str, replace_all: bool = False) -> EditResult:
        return EditResult(error=_READ_ONLY)

    def delete(self, file_path: str) -> DeleteResult:
        return DeleteResult(error=_READ_ONLY)

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[FileUploadResponse]:
        return [FileUploadResponse(path, error="permission_denied") for path, _ in files]


def _relative(path: str | None) -> str:
    return (path or "").lstrip("/") or "."


def _anchored(pattern: str) -> str:
    """A leading `/` ties a pattern to the directory that is searched."""
    return f"./{pattern.lstrip('/')}" if pattern.startswith("/") else pattern


def _message(error: Exception) -> str:
    return (error.strerror if isinstance(error, OSError) else None) or str(error)


def _info(entry: Entry) -> FileInfo:
    is_dir = entry.kind == "dir"
    info = FileInfo(path=f"/{entry.path}{'/' if is_dir else ''}", is_dir=is_dir)
    if entry.size is not None:
        info["size"] = entry.size
    if entry.modified_ms is not None and 0 <= entry.modified_ms / 1000 < _YEAR_10000:
        info["modified_at"] = datetime.fromtimestamp(entry.modified_ms / 1000, timezone.utc).isoformat()
    return info
