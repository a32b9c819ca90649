"""Compares transom's outlines with `ast-grep outline`'s and with Python's `ast`, on any trees.

    python3 tests/bench/outline_agreement.py TRANSOM TREE... [--show]

A definition agrees if transom has its name, and starts on its line. For `ast` it must also end on its last
line. `--show` prints each that does not. `ast-grep` must be on the path.
"""

import ast
import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

#: A path, a name, and the first line.
Definition = tuple[str, str, int]
#: ast-grep lists these among a file's items, though they define nothing.
NOT_DEFINITIONS = {"export_statement:module"}
TAGS = {"struct_specifier", "union_specifier", "enum_specifier", "class_specifier"}


def ours(transom: str, tree: Path) -> dict[Definition, int]:
    """Each definition's last line."""
    found = {}
    command = [transom, "outline", "--root", str(tree), "--json", "--limit", "0", "--timeout", "1h"]
    cursor: list[str] = []
    while True:
        page = json.loads(subprocess.run(command + cursor, capture_output=True, check=False).stdout)
        found |= {(row["path"], row["name"], row["line"]): row["end_line"] for row in page["symbols"]}
        if not page["truncated"]:
            return found
        cursor = ["--cursor", page["next_cursor"]]


def plain(name: str, language: str) -> str:
    """The name without the qualifiers and type arguments that ast-grep keeps."""
    if language == "Markdown":
        return " ".join(re.sub(r"\s#+\s*$", "", name).split())
    if "operator" not in name:
        name = re.sub(r"<.*>|^&('\w+ )?(mut )?", "", name, flags=re.DOTALL)
    return " ".join(name.split("::")[-1].strip("'\"").split())


def from_ast_grep(tree: Path) -> Iterator[tuple[str, Definition]]:
    command = ["ast-grep", "outline", "--json=stream", "--items", "structure", "--view", "expanded", "."]
    for line in subprocess.run(command, cwd=tree, capture_output=True, check=True).stdout.splitlines():
        file = json.loads(line)
        path, language = file["path"].removeprefix("./"), file["language"]
        source = (tree / path).read_bytes()
        for item in file["items"]:
            for entry in [item, *item.get("members", [])]:
                end = entry["range"]["byteOffset"]["end"]
                is_use = (
                    entry["astKind"] in TAGS
                    and b"}" not in source[entry["range"]["byteOffset"]["start"] : end]
                )
                if not is_use and f"{entry['astKind']}:{entry['symbolType']}" not in NOT_DEFINITIONS:
                    yield (
                        language,
                        (path, plain(entry["name"], language), entry["range"]["start"]["line"] + 1),
                    )


def from_python(tree: Path, paths: set[str]) -> Iterator[tuple[Definition, int | None]]:
    for path in paths:
        try:
            module = ast.parse((tree / path).read_bytes())
        except SyntaxError, ValueError:
            continue
        for node in ast.walk(module):
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                yield (path, node.name, node.lineno), node.end_lineno


def main() -> None:
    transom, *trees = (argument for argument in sys.argv[1:] if argument != "--show")
    print("| Tree | Peer | Its definitions | That transom has |\n|---|---|---|---|")
    for tree in map(Path, trees):
        found = ours(transom, tree)
        theirs = list(from_ast_grep(tree))
        python_files = {path for language, (path, _, _) in theirs if language == "Python"}
        checks = [(f"ast-grep, {language}", one, one in found) for language, one in theirs]
        checks += [
            ("Python's ast", one, found.get(one) == end) for one, end in from_python(tree, python_files)
        ]
        totals, agreed = (
            Counter(peer for peer, _, _ in checks),
            Counter(peer for peer, _, has in checks if has),
        )
        for peer, total in totals.most_common():
            print(f"| {tree.name} | {peer} | {total} | {agreed[peer]} |")
        if "--show" in sys.argv:
            print(*(f"{peer}: {one}" for peer, one, has in checks if not has), sep="\n", file=sys.stderr)


if __name__ == "__main__":
    main()
