"""Removes each policy check in turn, and fails unless a test goes red for every one.

    python3 tests/secrecy/remove_checks.py [--still-applies]

All removals are compiled in at once, each behind a variable, so there is one build. The sources are
put back as soon as it ends. With `--still-applies`, it only checks that each removal fits the source.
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
COMPRESSED = ("secrecy", "compressed::")
INDEX = ("secrecy", "twins::the_index")
RACES = ("secrecy", "races::leak_nothing_directly", "races::a_directory")
WASI = ("sandbox", "wasi::")
POLICY = ("sandbox", "policy::a_trap")

VIEW = "fs/src/view/"
DISK = VIEW + "store/disk/"

# What the check does, the tests that should miss it, its file under host/, its text, and what replaces
# that. `@` is the text again, and `OFF` is true while the check is removed. Rows of one name go together.
CHECKS = [
    (
        "the workspace hides",
        TWINS,
        VIEW + "scope/mod.rs",
        "        Ok(verdict)",
        "if OFF && verdict == Verdict::Hide { return Ok(Verdict::Allow); } @",
    ),
    (
        "the workspace denies",
        TWINS,
        VIEW + "scope/judged.rs",
        "    entry.ignore_status = scope",
        "if OFF && !entry.is_hidden() { entry.verdict = Verdict::Allow; } @",
    ),
    (
        "the index enters only what is allowed",
        INDEX,
        VIEW + "scope/judged.rs",
        "self.is_allowed() && self.kind == Kind::Dir",
        "(OFF || self.is_allowed()) && self.kind == Kind::Dir",
    ),
    ("policy files apply", TWINS, VIEW + "scope/mod.rs", "if config.policy_digest != 0", "@ && !OFF"),
    (
        "an assistant's file denies",
        TWINS,
        VIEW + "policy/assistants.rs",
        "coverage::restricting(&self.patterns, path, kind)",
        "@.filter(|_| !OFF)",
    ),
    (
        "a broken policy file denies",
        TWINS,
        VIEW + "config/dir.rs",
        "added.map_err(",
        "added.or_else(|why| if OFF { Ok(()) } else { Err(why) }).map_err(",
    ),
    ("transom.toml is hidden", TWINS, VIEW + "policy/defaults.rs", "= self.hides_policy_files", "@ && !OFF"),
    (
        "the defaults deny",
        TWINS,
        VIEW + "policy/defaults.rs",
        "Ok(self.rule(path, kind)",
        "@.filter(|_| !OFF)",
    ),
    (
        "a private key is denied",
        TWINS,
        VIEW + "checked_store/file.rs",
        "if starts_as_private_key(",
        "if !OFF && starts_as_private_key(",
    ),
    (
        "a private key has no size",
        TWINS,
        VIEW + "content.rs",
        "file.kind() == Kind::File && !self.is_exempt(file)",
        "@ && !OFF",
    ),
    (
        "a rule covers compressed copies",
        TWINS,
        VIEW + "policy/coverage.rs",
        "kind != Kind::Dir",
        "@ && !OFF",
    ),
    ("a compressed key is denied", TWINS, VIEW + "document.rs", "if !allows_key", "@ && !OFF"),
    ("a compressed key has no bytes", COMPRESSED, VIEW + "content.rs", "match may_hold_key", "@ && !OFF"),
    ("the strictest verdict wins", TWINS, "fs/src/hook.rs", "|| other == Self::Hide", "@ && !OFF"),
    (
        "a hook that fails fails the query",
        POLICY,
        "fs/src/hook.rs",
        "    answer.unwrap_or_else",
        "if OFF && !matches!(answer, Ok(Ok(_))) { return Ok(Verdict::Allow); } @",
    ),
    ("a view's hook is asked", TWINS, VIEW + "reader.rs", "if verdict == Verdict::Hide", "@ || OFF"),
    (
        "a view's denial holds",
        TWINS,
        VIEW + "reader.rs",
        "Verdict::Deny(reason) => Some",
        "Verdict::Deny(_) if OFF && entry.is_allowed() => None, @",
    ),
    (
        "a hidden entry is dropped",
        TWINS,
        VIEW + "reader.rs",
        "Verdict::Hide => return Ok(None),",
        'Verdict::Hide if OFF => Some("".into()), @',
    ),
    (
        "a hidden entry is dropped for WASI",
        WASI_TWINS,
        VIEW + "reader.rs",
        "Verdict::Allow => None,",
        '@ Verdict::Hide if OFF => Some("".into()),',
    ),
    (
        "a cached hide holds",
        TWINS,
        VIEW + "verdict_cache.rs",
        "CachedVerdict::Hide => Some(Verdict::Hide),",
        "CachedVerdict::Hide if OFF => Some(Verdict::Allow), @",
    ),
    (
        "a file is opened without following",
        RACES,
        DISK + "calls.rs",
        "READ | OFlags::NOFOLLOW",
        "if OFF { READ } else { @ }",
    ),
    (
        "openat2 follows no link",
        RACES,
        DISK + "linux/mod.rs",
        "fs::openat2(from, path, flags, Mode::empty(), resolve)",
        "if OFF { fs::openat(from, path, super::calls::READ, Mode::empty()) } else { @ }",
    ),
    (
        "the portable path follows no link",
        RACES,
        DISK + "calls.rs",
        "fs::openat(from, name, DIRECTORY, Mode::empty())",
        "if OFF { fs::openat(from, name, READ, Mode::empty()) } else { @ }",
    ),
    (
        "stat follows no link",
        RACES,
        DISK + "calls.rs",
        "AtFlags::SYMLINK_NOFOLLOW",
        "if OFF { AtFlags::empty() } else { @ }",
    ),
    (
        "a reopened directory is the one judged",
        RACES,
        DISK + "mod.rs",
        "at.stamp.identity != dir.identity",
        "@ && !OFF",
    ),
    ("a subdirectory is in the one judged", RACES, DISK + "mod.rs", "path.contains('/')", "@ && !OFF"),
    (
        "a replaced directory has the same policy",
        RACES,
        VIEW + "checked_store/mod.rs",
        "if scope.id().policy_digest != id.policy_digest",
        "@ && !OFF",
    ),
    (
        "an absolute link's target is not shown",
        WASI,
        VIEW + "content.rs",
        "!target.starts_with('/')",
        "@ || OFF",
    ),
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
        "sandbox/src/wasi/listing.rs",
        "match listing.checked == now",
        "@ || OFF",
    ),
]


def with_removals() -> tuple[dict[Path, str], dict[Path, str]]:
    """The files that hold checks: as they are, and with every removal in place."""
    originals = {path: path.read_text() for path in {PROJECT / "host" / check[2] for check in CHECKS}}
    changed = dict(originals)
    for name, _, file, text, replacement in CHECKS:
        path = PROJECT / "host" / file
        if changed[path].count(text) != 1:
            sys.exit(f"{name}: `{text}` is not in {path} exactly once")
        is_off = f'std::env::var("{VARIABLE}").is_ok_and(|name| name == "{name}")'
        changed[path] = changed[path].replace(text, replacement.replace("OFF", is_off).replace("@", text))
    return originals, changed


def build() -> dict[str, str]:
    """Builds the tests with every removal in place, and gives each test program's path."""
    originals, changed = with_removals()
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
    if sys.argv[1:] == ["--still-applies"]:
        print(f"{len(CHECKS)} removals fit {len(with_removals()[0])} files")
        return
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
