"""The standard library, compiled into the snapshot, since at run time the only files are the workspace's."""

import marshal
import os
import sys
import zlib
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType, ModuleType

from . import adapt, packages

HOME = "/python"
#: These need a screen, a terminal or an installer.
_LEFT_OUT = {"antigravity", "ensurepip", "idlelib", "tkinter", "turtle", "turtledemo", "venv"}


def file_name(module: str) -> str:
    """In angle brackets, so that nothing looks for its lines in the workspace."""
    return f"<stdlib {module}>"


def module_name(path: str) -> str:
    below = path.removeprefix(HOME + "/").removeprefix(packages.HOME + "/")
    return below.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


class Compiled:
    """Finds and loads the modules that the build found under a directory."""

    def __init__(self, home: str) -> None:
        self._code: dict[str, bytes] = {}
        self._packages: set[str] = set()
        for path in sorted(Path(home).rglob("*.py")):
            name = module_name(str(path))
            if name.partition(".")[0] in _LEFT_OUT or "-" in os.path.dirname(path):
                continue
            code = compile(path.read_bytes(), file_name(name), "exec", dont_inherit=True)
            self._code[name] = zlib.compress(marshal.dumps(code))
            if path.stem == "__init__":
                self._packages.add(name)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._code:
            return None
        return ModuleSpec(name, self, origin=file_name(name), is_package=name in self._packages)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        module.__file__ = file_name(name)
        exec(self.get_code(name), vars(module))
        adapt.after_import(name, module)

    def get_code(self, name: str) -> CodeType:
        code: CodeType = marshal.loads(zlib.decompress(self._code[name]))
        return code

    def get_source(self, name: str) -> None:
        return None


class Library(Compiled):
    """Finds standard modules ahead of `sys.path`, so that no workspace file can stand in for one."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        found = super().find_spec(name)
        if found is None and name in sys.stdlib_module_names:
            return ModuleSpec(name, _Unavailable())  # type: ignore[arg-type]
        return found


class _Unavailable:
    def create_module(self, spec: ModuleSpec) -> None:
        reason = "it needs a native library or a system service that the WebAssembly sandbox lacks"
        raise ModuleNotFoundError(f"No module named {spec.name!r}: {reason}", name=spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """Never reached, but a loader must have it."""
