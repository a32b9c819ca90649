"""Reads a SQLite database's files as they stood at one commit, without the locks that SQLite would take.

The sandbox can neither lock nor write a file, and its SQLite has no write-ahead log. So a database is copied
into memory, with the log's committed pages laid over it, and the copy is made again if a writer got in the
way. The formats are those of https://sqlite.org/fileformat2.html and https://sqlite.org/walformat.html.
"""

import io
import os
import struct
import time
from array import array
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import transom

_DATABASE_MAGIC = b"SQLite format 3\0"
_JOURNAL_MAGIC = bytes.fromhex("d9d505f920a163d7")
#: Each says in which byte order the log's checksums read their words.
_LOG_MAGIC = {bytes.fromhex("377f0682"): "little", bytes.fromhex("377f0683"): "big"}
_DATABASE_HEADER, _LOG_HEADER, _FRAME_HEADER = 100, 32, 24
#: The header's bytes that say which versions may write and read the file. 2 means a write-ahead log.
_VERSIONS = slice(18, 20)
#: No version may write, so a script is told that its changes go nowhere.
_READ_ONLY_WITH_NO_LOG = b"\3\1"
#: Seconds to wait before each further attempt.
_PAUSES = (0, 0.001, 0.005, 0.02, 0.05, 0.1, 0.2)


class UnreadableError(Exception):
    """The database cannot be read whole. The message says why."""


class _WriterError(UnreadableError):
    """A writer may be at work, so another attempt may succeed."""


class Version(NamedTuple):
    """Differs once anything has been written to a database's own file."""

    size: int
    modified: int
    header: bytes

    @property
    def has_log(self) -> bool:
        return self.header.startswith(_DATABASE_MAGIC) and self.header[_VERSIONS][1:] == b"\2"


def real_location(path: str) -> str:
    """A database's other files lie beside the target of a symlink to it."""
    if os.path.islink(path):
        try:
            transom.ls(path)
        except NotADirectoryError as error:
            # An absolute target is never shown, but a query names the file that it reached.
            return f"/././{vars(error)['path']}"
    return os.path.join(os.curdir, path)


def version(path: str) -> Version:
    """Fails while the file may hold part of a transaction."""
    with open(path, "rb", buffering=0) as file:
        status = os.fstat(file.fileno())
        found = Version(status.st_size, status.st_mtime_ns, file.read(_DATABASE_HEADER))
    if _start_of(path, "-journal", len(_JOURNAL_MAGIC)) == _JOURNAL_MAGIC:
        raise _WriterError("its -journal file shows an unfinished write, which only a writer can undo")
    return found


def has_log(path: str) -> bool:
    return version(path).has_log or bool(_start_of(path, "-wal", 1))


def copy(path: str) -> bytearray:
    """The whole database at its last commit, as a read-only one with no log."""
    for pause in _PAUSES:
        try:
            return _copy_once(path)
        except _WriterError:
            time.sleep(pause)
    return _copy_once(path)


def writable(image: bytes) -> bytearray:
    changed = bytearray(image)
    changed[_VERSIONS] = b"\1\1"
    return changed


def _copy_once(path: str) -> bytearray:
    log_header = _start_of(path, "-wal", _LOG_HEADER)
    before = version(path)
    if log_header is None and before.has_log and _index_shows_more_commits(path):
        raise _WriterError("its -shm file shows commits in a -wal file that is not there")
    with open(path, "rb") as file:
        image = bytearray(before.size)
        del image[file.readinto(image) :]
    # A checkpoint copies only pages that the log still holds, and starts a new log by changing its header.
    # All is read before any is parsed, to give a writer the least time.
    log = _start_of(path, "-wal", -1)
    is_same_log, is_same_file = _start_of(path, "-wal", _LOG_HEADER) == log_header, version(path) == before
    # SQLite too ignores the log of an empty file.
    has_commits = bool(is_same_log and log and image and _apply_log(log, image))
    if not is_same_log or not (has_commits or is_same_file):
        raise _WriterError("it kept changing while it was read")
    if image.startswith(_DATABASE_MAGIC):
        image[_VERSIONS] = _READ_ONLY_WITH_NO_LOG
    return image


def _start_of(path: str, suffix: str, size: int) -> bytes | None:
    """The first bytes of one of the database's other files, or all for -1. None if it is absent."""
    try:
        with open(path + suffix, "rb", buffering=0) as file:
            return file.read(size)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise UnreadableError(f"its {suffix} file may hold changes, and gave: {error.strerror}") from None


def _index_shows_more_commits(path: str) -> bool:
    """Whether the log's index counts frames that were never copied to the database."""
    index = _start_of(path, "-shm", 100) or b""
    return len(index) == 100 and index[16:20] != index[96:100]


def _apply_log(log: bytes, image: bytearray) -> bool:
    """Lays the log's committed pages over `image`. False if it has none."""
    has_commits = False
    for pages, size in _transactions(io.BytesIO(log)):
        has_commits = True
        # Each new page is in the log, but for one that SQLite never writes.
        if size > len(image) + len(log) + (1 << 16):
            raise _WriterError("its -wal file does not belong to it")
        image.extend(bytes(max(size - len(image), 0)))
        del image[size:]
        for offset, page in pages.items():
            if offset < size:
                image[offset : offset + len(page)] = page
    return has_commits


def _transactions(log: BinaryIO) -> Iterator[tuple[dict[int, bytes], int]]:
    """Each commit's pages by their offsets, and the database's size after it. A bad frame ends the log."""
    header = log.read(_LOG_HEADER)
    order = _LOG_MAGIC.get(header[:4])
    if len(header) < _LOG_HEADER or order is None:
        return
    sums = _checksum(header[:24], order, (0, 0))
    (page_size,) = struct.unpack_from(">I", header, 8)
    if sums != struct.unpack_from(">II", header, 24) or page_size not in (1 << n for n in range(9, 17)):
        return
    pages = {}
    while len(frame := log.read(_FRAME_HEADER + page_size)) == _FRAME_HEADER + page_size:
        number, pages_after = struct.unpack_from(">II", frame)
        # The frames of an earlier log have another salt.
        if frame[8:16] != header[16:24] or number == 0:
            return
        page = frame[_FRAME_HEADER:]
        sums = _checksum(frame[:8] + page, order, sums)
        if sums != struct.unpack_from(">II", frame, 16):
            return
        pages[(number - 1) * page_size] = page
        if pages_after:
            yield pages, pages_after * page_size
            pages = {}


def _checksum(data: bytes, order: str, sums: tuple[int, int]) -> tuple[int, int]:
    words = array("I", data)
    if order == "big":
        words.byteswap()
    (first, second), each = sums, iter(words)
    for even, odd in zip(each, each, strict=True):
        first = (first + even + second) & 0xFFFFFFFF
        second = (second + odd + first) & 0xFFFFFFFF
    return first, second
