"""Checks the boundary of the view, and the order of the layers inside it.

    python3 host/fs/tests/boundary/check.py

The crate is compiled with `attempts.rs` among its queries. Each marked line there must fail with
its own error, and no other line may fail, so a rename cannot pass for a refusal.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

CRATE = Path(__file__).resolve().parents[2]
ATTEMPTS = Path(__file__).with_name("attempts.rs")
# Each may use only those before it.
LAYERS = [
    "store",
    "policy",
    "extractors",
    "config",
    "scope",
    "root_config",
    "checked_store",
    "document",
    "tree",
    "index",
    "verdict_cache",
    "policy_tracker",
    "script_paths",
    "session",
    "entries",
    "reader",
    "content",
    "known_dirs",
    "resolve",
    "walk",
    "explain",
    "handle",
    "python_path",
    "workspace",
]


def layer_faults():
    """Each use of a later layer, and each use of the queries, from inside the view."""
    view = CRATE / "src" / "view"
    for path in sorted(set(view.rglob("*.rs")) - {view / "mod.rs"}):
        parts = path.relative_to(view).with_suffix("").parts
        supers = "super::" * (len(parts) - (parts[-1] == "mod"))
        code = re.sub(r"//.*", "", path.read_text())
        used = set(re.findall(rf"(?:crate::view::|(?<!:){supers})(\w+)", code))
        later = used.intersection(LAYERS[LAYERS.index(parts[0]) + 1 :])
        for name in sorted(later) + ["query"] * ("crate::query" in code):
            yield f"{path.relative_to(CRATE)} uses `{name}`, which comes after it"


def compile_faults():
    """Each attempt that the compiler let through, and each error that was not expected."""
    lines = enumerate(ATTEMPTS.read_text().splitlines(), 1)
    expected = {(number, line[-5:]) for number, line in lines if re.search(r"// E\d{4}$", line)}
    cargo = [
        os.environ.get("CARGO", "cargo"),
        "rustc",
        "--locked",
        "--profile=check",
        "--message-format=json",
    ]
    output = subprocess.run(
        [*cargo, "--", "--cfg=boundary_attempts"], cwd=CRATE, stdout=subprocess.PIPE
    ).stdout
    messages = [report["message"] for report in map(json.loads, output.splitlines()) if "message" in report]
    errors = [message for message in messages if message["level"] == "error" and message["spans"]]
    found = {(place(error), (error["code"] or {}).get("code")) for error in errors}
    yield from (f"attempts.rs:{line} did not fail with {code}" for line, code in sorted(expected - found))
    yield from (f"line {line} failed with {code}, which was not expected" for line, code in found - expected)
    print(f"{len(expected & found)} attempts to cross the view's boundary were refused")


def place(error):
    return next(span["line_start"] for span in error["spans"] if span["is_primary"])


if __name__ == "__main__":
    sys.exit("\n".join([*layer_faults(), *compile_faults()]) or None)
