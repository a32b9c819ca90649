"""Prints the licence notices of the third-party code in a package: `notices.py RUST_TARGET`.

That code is the host's crates, the crates of each embedded guest, the npm libraries in the JavaScript
runtime, CPython and its bundled packages, and the standard libraries of Rust and of C. Each text is taken
from the source that was built, and is printed once, under the names of all that use it. Run it with the
Python that has `ziglang`.
"""

import importlib.metadata
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

PROJECT = Path(__file__).resolve().parent.parent
SHIPPED = {"transom-cli", "transom-python", "transom-node"}
#: These make the JavaScript interpreter, and are not in it.
BUILD_TOOLS = ("esbuild", "@esbuild/", "@bytecodealliance/wizer")
NOTICE_NAME = re.compile(r"(licen[cs]e|copying|copyright|notice|unlicense)([-_.].*)?", re.IGNORECASE)
SOURCE_SUFFIXES = {".rs", ".js", ".c", ".h", ".py", ".toml", ".json"}
RULE = "=" * 100


class Part(NamedTuple):
    """One piece of third-party code. `terms` is its licence's name, its authors and where its source is."""

    name: str
    terms: str
    files: list[Path]


def output(*command: str | Path, cwd: Path = PROJECT) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def notice_files(directory: Path) -> list[Path]:
    """At any depth, since a crate may hold a C library with a licence of its own."""
    named = (path for path in directory.rglob("*") if NOTICE_NAME.fullmatch(path.name))
    return sorted(path for path in named if path.is_file() and path.suffix not in SOURCE_SUFFIXES)


def linked_packages(manifest: Path, target: str) -> Iterator[dict[str, Any]]:
    """What the workspace's products link, without macros, build scripts' helpers or tests' crates."""
    flags = ["--locked", "--format-version=1", f"--filter-platform={target}", f"--manifest-path={manifest}"]
    metadata = json.loads(output("cargo", "metadata", *flags))
    packages = {package["id"]: package for package in metadata["packages"]}
    dependencies = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
    members = metadata["workspace_members"]
    waiting = [member for member in members if packages[member]["name"] in SHIPPED] or members
    seen = set(waiting)
    while waiting:
        package = packages[waiting.pop()]
        if any("proc-macro" in product["kind"] for product in package["targets"]):
            continue
        if package["source"]:
            yield package
        for dependency in dependencies[package["id"]]:
            if dependency["pkg"] not in seen and any(use["kind"] is None for use in dependency["dep_kinds"]):
                seen.add(dependency["pkg"])
                waiting.append(dependency["pkg"])


def crates(manifest: Path, target: str) -> Iterator[Part]:
    for package in linked_packages(manifest, target):
        name, version = package["name"], package["version"]
        terms = [package["license"], *package["authors"], f"https://crates.io/crates/{name}/{version}"]
        files = notice_files(Path(package["manifest_path"]).parent)
        yield Part(f"{name} {version}", "; ".join(filter(None, terms)), files)


def npm_libraries(scratch: Path) -> Iterator[Part]:
    for name in ("package.json", "package-lock.json"):
        shutil.copy(PROJECT / "guest-sdk/javascript" / name, scratch)
    output("npm", "ci", "--omit=dev", "--omit=optional", "--ignore-scripts", "--silent", cwd=scratch)
    for path, package in json.loads((scratch / "package-lock.json").read_bytes())["packages"].items():
        name = path.rpartition("node_modules/")[2]
        if name and not package.get("dev") and not name.startswith(BUILD_TOOLS):
            terms = f"{package.get('license')}; https://www.npmjs.com/package/{name}"
            yield Part(f"{name} {package['version']}", terms, notice_files(scratch / path))


def python_packages(scratch: Path) -> Iterator[Part]:
    build_script = (PROJECT / "host/sandbox/build/python.rs").read_text("utf-8")
    for name, version in re.findall(r'\("([\w-]+)", "(\d[\d.]*)", "\w+"\)', build_script):
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps"]
        output(*pip, "--target", scratch / name, f"{name}=={version}")
        yield Part(f"{name} {version}", f"https://pypi.org/project/{name}", notice_files(scratch / name))


def runtimes() -> Iterator[Part]:
    zig = Path(str(importlib.metadata.distribution("ziglang").locate_file("ziglang")))
    rust = "MIT OR Apache-2.0; The Rust Project Contributors; https://github.com/rust-lang/rust"
    componentize = "Apache-2.0 WITH LLVM-exception; https://github.com/bytecodealliance/componentize-py"
    yield Part("CPython", "PSF-2.0; https://www.python.org", [PROJECT / "packaging/LICENSE-CPYTHON"])
    yield Part("componentize-py's runtime", componentize, [zig / "lib/libc/wasi/LICENSE-APACHE-LLVM"])
    yield Part("Rust's standard library", rust, [])
    yield Part("wasi-libc", "https://github.com/WebAssembly/wasi-libc", notice_files(zig / "lib/libc/wasi"))
    yield Part("Zig's runtime", "https://ziglang.org", [zig / "LICENSE", zig / "lib/libunwind/LICENSE.TXT"])


def notices(parts: list[Part]) -> str:
    users: dict[str, list[str]] = defaultdict(list)
    for part in parts:
        for text in dict.fromkeys(file.read_text("utf-8", "replace").strip() for file in part.files):
            users[text].append(part.name)
    opening = (
        "transom holds the following third-party code. The licence texts that came with it follow the list.\n"
        "A part that came with none is under the standard text of the licence that it names."
    )
    listed = "\n".join(f"{part.name}: {part.terms}" for part in parts)
    texts = (f"{RULE}\n{', '.join(names)}\n{RULE}\n\n{text}" for text, names in users.items())
    return "\n\n".join([opening, listed, *texts]) + "\n"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        parts = [*crates(PROJECT / "Cargo.toml", sys.argv[1]), *runtimes()]
        parts += [*npm_libraries(Path(scratch)), *python_packages(Path(scratch))]
        for manifest in PROJECT.glob("host/*/guests/*/manifest"):
            for target in ("wasm32-wasip1", "wasm32-wasip2"):
                parts += crates(manifest.resolve(), target)
        by_name = {part.name: part for part in parts}
        sys.stdout.buffer.write(notices([by_name[name] for name in sorted(by_name, key=str.lower)]).encode())


if __name__ == "__main__":
    main()
