# glob, grep, ls, read and outline need no import. Paths are relative to the workspace root.
# Every row is returned unless `limit` is given. Failures raise FileNotFoundError,
# PermissionError, ValueError and the like.
from os import PathLike
from typing import Any, Literal, NamedTuple, overload

type Path = str | PathLike[str]
type Globs = str | list[str]

class Match(NamedTuple):
    path: str
    line: int  # from 1
    text: str
    column: int
    end_line: int
    end_column: int
    text_column: int
    before: list[str]
    after: list[str]
    clipped: bool
    lossy: bool

class Entry(NamedTuple):
    path: str
    kind: Literal["file", "dir", "symlink", "other"]
    size: int | None
    modified_ms: int | None
    target: str | None
    denied: str | None
    @property
    def name(self) -> str: ...

class Symbol(NamedTuple):
    path: str
    name: str
    kind: str  # class, function, method, struct, field, heading and so on
    parent: str | None
    line: int
    end_line: int
    signature: str

class Rows[T](list[T]):
    truncated: bool
    skipped: list[Any]  # (reason, count, paths)
    hint: str | None
    next_cursor: str | None

# A pattern with no "/" matches a name at any depth. ignored=True includes ignored files.
def glob(
    pattern: str, path: Path = ".", *,
    exclude: Globs = [], kind: Literal["file", "dir", "any"] | None = None, ignore_case: bool = False,
    sort: Literal["path", "modified"] = "path", dotfiles: bool = True, ignored: bool = False, limit: int = 0,
    offset: int = 0, cursor: str | None = None,
) -> Rows[str]: ...

# Rust regex syntax. Rows are Match; or by output_mode, paths or (path, count).
def grep(
    pattern: str, path: Path | list[Path] = ".", *,
    glob: Globs = [], exclude: Globs = [], type: Globs = [],
    output_mode: Literal["content", "files_with_matches", "files_without_match", "count"] = "content",
    ignore_case: bool = False, literal: bool = False, word: bool = False, invert: bool = False, multiline: bool = False,
    only_matching: bool = False, before: int | None = None, after: int | None = None, context: int = 0,
    max_columns: int = 0, encoding: str | None = None, sort: Literal["path", "modified"] = "path",
    dotfiles: bool = True, ignored: bool = False, limit: int = 0, offset: int = 0, cursor: str | None = None,
) -> Rows[Any]: ...

# Prints as a tree. Also takes dotfiles, ignored, limit, offset and cursor.
@overload
def ls(path: Path = ".", depth: int = 1, **options: Any) -> Rows[Entry]: ...
@overload
def ls(path: list[Path], depth: int = 1, **options: Any) -> list[Rows[Entry]]: ...

# line=-20 gives the last 20 lines.
def read(
    path: Path, *,
    line: int = 1, limit: int = 0, max_columns: int = 0, encoding: str | None = None,
    offset: int | None = None,
) -> str: ...

# Definitions in C, C++, Go, Java, JS, TS, Python, Rust and Markdown. name is exact, or "Class.method".
def outline(
    path: Path | list[Path] = ".", *,
    name: str | None = None, kind: Globs = [], glob: Globs = [], exclude: Globs = [], type: Globs = [],
    ignore_case: bool = False, dotfiles: bool = True, ignored: bool = False, limit: int = 0, offset: int = 0,
    cursor: str | None = None,
) -> Rows[Symbol]: ...
