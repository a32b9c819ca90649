"""Removes each policy check in turn, and fails unless a test goes red for every one.

    python3 tests/secrecy/remove_checks.py

All removals are compiled in at once, each behind a variable, so there is one build. The sources are
put back as soon as it ends.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
VARIABLE = "TRANSOM_REMOVED_CHECK"

# A test program, and the tests of it to run.
TWINS = ("secrecy", "twins::agree_directly")
WASI_TWINS = ("secrecy", "twins::agree_through_wasi")
INDEX = ("secrecy", "twins::the_index")
RACES = ("secrecy", "races::leak_nothing_directly", "races::a_directory")
WASI = ("sandbox", "wasi::")
POLICY = ("sandbox", "policy::a_trap")

# What the check does, the tests that should miss it, its file under host/, its text, and what replaces
# that. `@` is the text again, and `OFF` is true while the check is removed. Rows of one name go together.
CHECKS = [
    ("the door hides", TWINS, "fs/src/door/scope.rs", "Verdict::Allow => {}", "@ Verdict::Hide if OFF => {}"),
    (
        "the door denies",
        TWINS,
        "fs/src/door/scope.rs",
        "stricter => verdict",
        "Verdict::Deny(_) if OFF => {} @",
    ),
    (
        "the index enters only what is allowed",
        INDEX,
        "fs/src/door/scope.rs",
        "entry.is_open() && entry.kind == Kind::Dir",
        "(OFF || entry.is_open()) && entry.kind == Kind::Dir",
    ),
    ("transom.toml applies", TWINS, "fs/src/door/scope.rs", "if let Some(rules) = &local.rules", "@ && !OFF"),
    (
        "a broken transom.toml denies",
        TWINS,
        "fs/src/door/local.rs",
        "local.read_policy(&mut site, room(inherited.policy))",
        "@.or_else(|why| if OFF { Ok(()) } else { Err(why) })",
    ),
    (
        "transom.toml is hidden",
        TWINS,
        "fs/src/policy/defaults.rs",
        "Ok(if self.is_policy_file(path)",
        "@ && !OFF",
    ),
    (
        "the defaults deny",
        TWINS,
        "fs/src/policy/defaults.rs",
        "self.denying(path, kind).is_some()",
        "@ && !OFF",
    ),
    ("the strictest verdict wins", TWINS, "fs/src/policy/mod.rs", "|| other == Self::Hide", "@ && !OFF"),
    (
        "a hook that fails fails the query",
        POLICY,
        "fs/src/policy/mod.rs",
        "    answer.unwrap_or_else",
        "if OFF && !matches!(answer, Ok(Ok(_))) { return Ok(Verdict::Allow); } @",
    ),
    ("a view's hook is asked", TWINS, "fs/src/source/mod.rs", "if verdict == Verdict::Hide", "@ || OFF"),
    (
        "a view's denial holds",
        TWINS,
        "fs/src/source/mod.rs",
        "Verdict::Deny(reason) => Seen",
        "Verdict::Deny(_) if OFF && item.entry.is_open() => Seen::Allowed(Pass { node, item }), @",
    ),
    (
        "a remembered hide holds",
        TWINS,
        "fs/src/source/hooks.rs",
        "HIDE => Some(Verdict::Hide),",
        "HIDE if OFF => Some(Verdict::Allow), @",
    ),
    (
        "a named path is hidden",
        TWINS,
        "fs/src/source/resolve.rs",
        "if !matches!(self.see(dir, &item)?, Seen::Hidden)",
        "@ || OFF",
    ),
    (
        "a named path is hidden",
        TWINS,
        "fs/src/source/resolve.rs",
        "Seen::Hidden => return Err(not_found()),",
        "Seen::Hidden if OFF => Target::Refused(Error::Cancelled), @",
    ),
    (
        "a walk hides",
        TWINS,
        "fs/src/source/walk.rs",
        "Seen::Hidden => return Ok(None),",
        "Seen::Hidden if OFF => None, @",
    ),
    (
        "ls hides",
        TWINS,
        "fs/src/query/list.rs",
        "(Seen::Hidden, _) => return Ok(()),",
        "(Seen::Hidden, _) if OFF => {} @",
    ),
    (
        "a WASI listing hides",
        WASI_TWINS,
        "fs/src/query/files.rs",
        "if !matches!(self.0.see(&dir, item)?, Seen::Hidden)",
        "@ || OFF",
    ),
    (
        "a file is opened without following",
        RACES,
        "fs/src/door/handle.rs",
        "READ | OFlags::NOFOLLOW",
        "if OFF { READ } else { @ }",
    ),
    (
        "openat2 follows no link",
        RACES,
        "fs/src/door/handle.rs",
        "fs::openat2(from, path, flags, Mode::empty(), resolve)",
        "if OFF { fs::openat(from, path, READ, Mode::empty()) } else { @ }",
    ),
    (
        "the portable path follows no link",
        RACES,
        "fs/src/door/handle.rs",
        "fs::openat(from, name, DIRECTORY, Mode::empty())",
        "if OFF { fs::openat(from, name, READ, Mode::empty()) } else { @ }",
    ),
    (
        "stat follows no link",
        RACES,
        "fs/src/door/handle.rs",
        "AtFlags::SYMLINK_NOFOLLOW",
        "if OFF { AtFlags::empty() } else { @ }",
    ),
    (
        "a reopened directory is the one judged",
        RACES,
        "fs/src/door/mod.rs",
        "if identity == judged",
        "@ || OFF",
    ),
    (
        "a subdirectory is in the one judged",
        RACES,
        "fs/src/door/mod.rs",
        "if threshold.depth > 1",
        "@ && !OFF",
    ),
    ("an absolute link is dangling", WASI, "fs/src/door/mod.rs", "!target.starts_with('/')", "@ || OFF"),
    (
        "WASI refuses to open for writing",
        WASI,
        "sandbox/src/wasi/descriptor.rs",
        "if how.intersects(",
        "if !OFF && how.intersects(",
    ),
    (
        "WASI refuses to open for writing",
        WASI,
        "sandbox/src/wasi/descriptor.rs",
        "flags.contains(DescriptorFlags::WRITE)",
        "@ && !OFF",
    ),
    (
        "an open listing obeys a new policy",
        WASI,
        "sandbox/src/wasi/descriptor.rs",
        "if listing.last_read.is_none()",
        "@ && !OFF",
    ),
]


def build() -> dict[str, str]:
    """Builds the tests with every removal in place, and gives each test program's path."""
    originals = {path: path.read_text() for path in {PROJECT / "host" / check[2] for check in CHECKS}}
    changed = dict(originals)
    for name, _, file, text, replacement in CHECKS:
        path = PROJECT / "host" / file
        if changed[path].count(text) != 1:
            sys.exit(f"{name}: `{text}` is not in {path} exactly once")
        is_off = f'std::env::var("{VARIABLE}").is_ok_and(|name| name == "{name}")'
        changed[path] = changed[path].replace(text, replacement.replace("OFF", is_off).replace("@", text))
    command = [
        os.environ.get("CARGO", "cargo"),
        "test",
        "--workspace",
        "--no-run",
        "--test=secrecy",
        "--test=sandbox",
    ]
    try:
        for path, source in changed.items():
            path.write_text(source)
        output = subprocess.check_output([*command, "--message-format=json-render-diagnostics"], cwd=PROJECT)
    finally:
        for path, source in originals.items():
            path.write_text(source)
    built = [json.loads(line) for line in output.splitlines()]
    return {one["target"]["name"]: one["executable"] for one in built if one.get("executable")}


def first_failure(programs: dict[str, str], suite: tuple[str, ...], removed: str) -> str | None:
    command, environment = [programs[suite[0]], *suite[1:]], {**os.environ, VARIABLE: removed}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as run:
        for line in run.stdout or []:
            if failed := re.match(r"test (\S+) \.\.\. FAILED", line):
                run.kill()
                return failed[1]
    return None


def main() -> None:
    programs, suites = build(), {check[0]: check[1] for check in CHECKS}
    for suite in set(suites.values()):
        if failed := first_failure(programs, suite, ""):
            sys.exit(f"{failed} fails with every check in place")
    unnoticed = 0
    for name, suite in suites.items():
        failed = first_failure(programs, suite, name)
        unnoticed += failed is None
        print(f"{name}: {failed or 'NO TEST FAILED'}", flush=True)
    sys.exit(unnoticed)


if __name__ == "__main__":
    main()
