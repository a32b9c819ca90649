"""Runs the script in the first argument natively, with queries made of ripgrep, fd and `os`.

Each query is also written to stderr, as the tool call that would have asked it.
"""

import base64
import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

RG = [
    "rg",
    "--no-config",
    "--hidden",
    "--no-require-git",
    "--no-ignore-global",
    "--glob=!.git",
    "--sort=path",
]
FD = ["fd", "--hidden", "--no-require-git", "--exclude=.git", "--type=file", "--type=symlink"]


def rg(*arguments):
    ran = subprocess.run([*RG, *arguments], stdin=subprocess.DEVNULL, capture_output=True, check=False)
    assert ran.returncode < 2, ran.stderr
    return ran.stdout.decode().split("\n")[:-1]


def note(op, **request):
    print(json.dumps([op, request]), file=sys.stderr)


def only(globs):
    """As a type, since ripgrep's own globs would bring ignored files back."""
    globs = [globs] if isinstance(globs, str) else globs
    return [*(f"--type-add=wanted:{each}" for each in globs), "--type=wanted"] if globs else []


def names(pattern):
    """By fd, since ripgrep leaves symlinks out."""
    paths = subprocess.check_output(FD, text=True).splitlines()
    return sorted((path for path in paths if Path(path).match(pattern)), key=lambda path: path.split("/"))


def glob(pattern):
    note("glob", pattern=pattern)
    return names(pattern)


def ls(depth):
    """Without directories, which the questions do not need."""
    note("ls", depth=depth)
    return [
        SimpleNamespace(path=path, size=None if os.path.islink(path) else os.path.getsize(path))
        for path in names("*")
    ]


def read(path):
    note("read", path=path)
    return Path(path).read_bytes().decode("utf-8-sig", "replace")


def text(value):
    return value["text"] if "text" in value else base64.b64decode(value["bytes"]).decode(errors="replace")


def grep(pattern, glob=(), output_mode="content", only_matching=False):
    note("grep", pattern=pattern, glob=glob, output_mode=output_mode, only_matching=only_matching)
    arguments = [*only(glob), "--regexp", pattern]
    if output_mode == "files_with_matches":
        return rg("--files-with-matches", *arguments)
    if output_mode == "count":
        return [
            (path, int(count)) for path, count in (row.rsplit(":", 1) for row in rg("--count", *arguments))
        ]
    found = [event["data"] for event in map(json.loads, rg("--json", *arguments)) if event["type"] == "match"]
    return [
        SimpleNamespace(path=text(row["path"]), line=row["line_number"], text=text(part).rstrip("\r\n"))
        for row in found
        for part in ([each["match"] for each in row["submatches"]] if only_matching else [row["lines"]])
    ]


exec(sys.argv[1], {"glob": glob, "grep": grep, "ls": ls, "read": read})
