"""Runs scripts as `__main__`, one after another."""

import ast
import atexit
import builtins
import importlib
import linecache
import sys
import textwrap
from types import CodeType, ModuleType
from typing import Any

from transom._queries import notes

from . import directory, embedder, hints, streams, threads

#: The name that the host gives a script that is not a file.
_NAMELESS = "<script>"
#: Holds the final expression's value. No script can spell it.
_RESULT = "<result>"
#: Likewise, for one that is not to be printed.
_SILENT_RESULT = "<silent result>"
_REHEARSAL = """
from collections import Counter
def first(words, n=1):
    return [f"{word}: {len(word)}" for word in sorted(words)[:n] if word]
print(1, first(Counter("a/b".split("/"))))
"""

_main = sys.modules["__main__"] = ModuleType("__main__")
vars(_main)["__builtins__"] = builtins
_runs = 0


def run(source: str, arguments: list[str]) -> int:
    global _runs
    _runs += 1
    name = arguments[0]
    if _runs > 1:
        streams.reset()
        # Functions from a repl's earlier scripts must keep their own lines.
        name = f"<script {_runs}>" if name == _NAMELESS else f"<{name} {_runs}>"
    if arguments[0] != _NAMELESS:
        _main.__file__ = arguments[0]
    sys.argv = arguments
    directory.start_at_root()
    notes.explain_empty_answers()
    status = _execute(source, name, vars(_main), embedder.bind(vars(_main)))
    _finish()
    return status


def rehearse() -> int:
    """Touches the memory that most scripts need, and leaves nothing that one could see."""
    directory.start_at_root()
    status = _execute(_REHEARSAL, _NAMELESS, {}, None)
    del linecache.cache[_NAMELESS]
    _finish()
    return status


def _finish() -> None:
    threads.finish()
    atexit._run_exitfuncs()
    streams.flush()


def _execute(source: str, name: str, namespace: dict[str, Any], value_limit: int | None) -> int:
    try:
        # Only a script with an `await` outside any function gives anything here.
        if (coroutine := eval(_compile(source, name), namespace)) is not None:
            importlib.import_module("asyncio").run(coroutine)
        if (result := namespace.get(_RESULT)) is not None:
            sys.displayhook(result)
        for variable in (_RESULT, _SILENT_RESULT):
            if variable in namespace and value_limit is not None:
                embedder.give(namespace[variable], value_limit)
    except BaseException as error:
        failure = error
    else:
        return 0
    finally:
        namespace.pop(_RESULT, None)
        namespace.pop(_SILENT_RESULT, None)
    # Reporting runs the script's own hooks and streams, which may fail too.
    try:
        return _report(failure, source)
    except BaseException:
        return 1


def _compile(source: str, name: str) -> CodeType:
    source = source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if source.lstrip("\n").startswith((" ", "\t")) and _starts_indented(source):
        source = textwrap.dedent(source)
    lines = [line + "\n" for line in source.split("\n")]
    linecache.cache[name] = (len(source), None, lines, name)
    try:
        module = compile(source, name, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
        assert isinstance(module, ast.Module)
        if module.body and isinstance(last := module.body[-1], (ast.Expr, ast.Return)) and last.value:
            variable = _SILENT_RESULT if _is_silenced(last, lines) else _RESULT
            place: Any = {"lineno": last.lineno, "col_offset": last.col_offset}
            module.body[-1] = ast.Assign([ast.Name(variable, ast.Store(), **place)], last.value, **place)
        code: CodeType = compile(module, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        return code
    except SyntaxError as error:
        # The parser looks for the line in a file of this name, which is some other file or none.
        if error.lineno and error.lineno <= len(lines):
            error.text = lines[error.lineno - 1]
        raise error.with_traceback(None) from None


def _starts_indented(source: str) -> bool:
    """Comments and blank lines may be indented in any script, whose strings must stay as they are."""
    code = (line for line in source.split("\n") if line.lstrip()[:1] not in ("", "#"))
    return next(code, "").startswith((" ", "\t"))


def _is_silenced(statement: ast.stmt, lines: list[str]) -> bool:
    """As in a notebook, by a semicolon after it."""
    return (
        lines[(statement.end_lineno or 0) - 1].encode()[statement.end_col_offset :].lstrip().startswith(b";")
    )


def _report(error: BaseException, source: str) -> int:
    if not isinstance(error, SystemExit):
        _drop_leading_frames(error)
        hints.add(error, source)
        sys.excepthook(type(error), error, error.__traceback__)
    elif error.code is None or isinstance(error.code, int):
        return (error.code or 0) & 0xFF
    else:
        print(error.code, file=sys.stderr)
    return 1


def _drop_leading_frames(error: BaseException) -> None:
    while error.__traceback__ and error.__traceback__.tb_frame.f_globals is globals():
        error.__traceback__ = error.__traceback__.tb_next
