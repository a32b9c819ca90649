"""Puts the interpreter in the state that every run starts from."""

import _imp
import builtins
import gc
import importlib
import linecache
import sys
from importlib.machinery import PathFinder
from types import FunctionType

import transom

from . import adapt, directory, library, packages, streams

#: Imported now, so that they cost a script nothing. None may keep a time or a random state.
_READY = """
    argparse ast base64 bisect collections contextlib copy csv dataclasses datetime decimal difflib enum
    fnmatch fractions functools glob hashlib heapq io itertools json math operator os pathlib pprint random
    re shlex shutil statistics string struct textwrap tokenize tomllib traceback typing unicodedata warnings
    encodings.ascii encodings.cp1252 encodings.latin_1 encodings.utf_16 encodings.utf_8_sig
"""
#: The directories that componentize-py mounts our sources and its bindings at.
_OUR_DIRECTORIES = ("/0/", "/world/", "/bundled/")
#: So many small objects in a row show that the allocator has no gaps left to use.
_OPEN_STRETCH = 100

_filler: object = None


def prepare() -> None:
    for name, module in list(sys.modules.items()):
        adapt.after_import(name, module)
    sys.meta_path.insert(sys.meta_path.index(PathFinder), library.Library(library.HOME))
    for name in _READY.split():
        importlib.import_module(name)
    packages.keep_time_zones()
    sys.meta_path[sys.meta_path.index(PathFinder)] = packages.Packages(
        library.Compiled(f"{packages.HOME}/yaml")
    )
    directory.install()
    for name in filter(str.islower, transom.__all__):
        setattr(builtins, name, getattr(transom, name))
        getattr(transom, name).__func__.__qualname__ = name
    builtins.transom = transom  # type: ignore[attr-defined]
    streams.reset()
    _forget_build_directories()
    gc.collect()
    _fill_holes()
    # A collection would otherwise write to, and so copy, every page of the snapshot.
    gc.freeze()


def _fill_holes() -> None:
    """Fills the heap's small gaps, so that a script's objects land together and few pages are copied."""
    global _filler
    gc.disable()
    adjacent = 0
    while adjacent < _OPEN_STRETCH:
        previous, _filler = _filler, (_filler,)
        adjacent = adjacent + 1 if 0 < id(_filler) - id(previous) <= 64 else 0
    gc.enable()


def _forget_build_directories() -> None:
    """At run time, the same paths would name files in the workspace."""
    sys.path.clear()
    sys.path_importer_cache.clear()
    sys.dont_write_bytecode = True
    linecache.clearcache()
    for module in sys.modules.values():
        if "__path__" in vars(module):
            module.__path__ = []
    for function in gc.get_objects():
        if isinstance(function, FunctionType):
            path = function.__code__.co_filename
            if path.startswith(_OUR_DIRECTORIES):
                _imp._fix_co_filename(function.__code__, f"{adapt.OUR_CODE}>")  # type: ignore[attr-defined]
            elif path.startswith(library.HOME):
                name = library.file_name(library.module_name(path))
                _imp._fix_co_filename(function.__code__, name)  # type: ignore[attr-defined]
