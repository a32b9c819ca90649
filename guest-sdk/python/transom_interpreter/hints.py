"""Adds to a script's error the way out that its author most likely needs."""

import re
import sys

_NO_INCLUDE = "grep() got an unexpected keyword argument 'include'"
#: Python's parser and JavaScript's agree on little else, so each of these at a line's start is telling.
_JAVASCRIPT = re.compile(
    r"""^\s*(?:(?:const|let|var)\s+[\w$\[{]|(?:async\s+)?function\b\s*[\w$*]*\s*\(|//|export\s+\w"""
    r"""|import\s.*\bfrom\s*["']|for\s*\((?:const|let|var)\s|console\.\w+\()|[\w)]\s*=>""",
    re.MULTILINE,
)
_STRING = re.compile(r"""(["']).*?\1""")
_JAVASCRIPT_NAMES = {"console", "require", "JSON", "Object", "Math", "Array", "Promise"}
_AS_JAVASCRIPT = 'This looks like JavaScript, and was run as Python. Set the language to "javascript".'
_NO_PACKAGE = (
    "Only the standard library, yaml and any packages on the operator's Python path are installed. "
    "To import from the workspace, add the directory to sys.path."
)
#: Scripts import these to open files whose text a query gives.
_FILE_READERS = {"PyPDF2", "_bz2", "_lzma", "docx", "fitz", "openpyxl", "pandas", "pdfminer"}
_FILE_READERS |= {"pdfplumber", "_zstd", "pptx", "pymupdf", "pypdf"}
_USE_READ = (
    "read(path) gives the text of a document or a compressed file, with a sheet's cells parted by tabs."
)


def add(error: BaseException, source: str) -> None:
    if isinstance(error, ModuleNotFoundError) and error.name in _FILE_READERS:
        error.add_note(_USE_READ)
    if isinstance(error, ModuleNotFoundError) and error.name not in sys.stdlib_module_names:
        error.add_note(_NO_PACKAGE)
    elif isinstance(error, TypeError) and str(error).startswith(_NO_INCLUDE):
        # Python's own guess is `exclude`, which does the opposite.
        error.args = (f"{_NO_INCLUDE}; choose files with 'glob'",)
    elif _is_from_javascript(error, source):
        error.add_note(_AS_JAVASCRIPT)


def _is_from_javascript(error: BaseException, source: str) -> bool:
    if isinstance(error, NameError):
        return error.name in _JAVASCRIPT_NAMES
    # With a traceback, the error is of some other text that the script parsed.
    return (
        isinstance(error, SyntaxError)
        and not error.__traceback__
        and bool(_JAVASCRIPT.search(_STRING.sub("''", source)))
    )
