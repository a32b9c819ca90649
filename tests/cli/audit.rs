//! `--audit`.

use std::io::Read;
use std::os::unix::fs::PermissionsExt;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use transom_tests::mcp::{initialize, tool_call};
use transom_tests::{Tree, fits};

use crate::run::module;
use crate::{command, finish, ran};

fn tree() -> Tree {
    Tree::new(json!({
        "root/a": "CONTENT", "root/.env": "CONTENT", "root/vault/b": "CONTENT",
        "root/s.py": "print(read('a'))  # CONTENT\ntry: open('vault/b')\nexcept OSError: pass",
        "spin.wat": module("(call $say) (loop (br 0))"), "flood.wat": module("(loop (call $say) (br 0))"),
    }))
}

const FLAGS: &str = "--root root --hide vault --audit log";

#[track_caller]
fn check_log(tree: &Tree, want: Value) {
    let log = std::fs::read_to_string(tree.join("log")).unwrap();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().all(|line| line["time"].is_string() && line["duration_ms"].is_f64()));
    assert!(fits(&want, &lines.into()) && !log.contains("CONTENT"), "{log}");
}

fn mcp_read() -> String {
    format!("{}\n{}\n", initialize(), tool_call(1, "read", json!({ "path": "a" })))
}

#[test]
fn every_command_appends_its_requests_and_no_content() {
    let tree = tree();
    for (args, input) in [
        ("glob *", ""),
        ("grep C.N", ""),
        ("ls vault", ""),
        ("read .env", ""),
        ("read /elsewhere", ""),
        ("why a", ""),
        ("run root/s.py", ""),
        ("call", "{\"op\": \"read\", \"path\": \"a\\n\"}\n{\"op\": \"ls\", \"x\": 1}\nnot json\n"),
        ("call", "{\"op\": \"run\", \"code\": \"print(input())\", \"stdin\": \"CONTENT\"}"),
        ("mcp", &mcp_read()),
    ] {
        finish(&mut command(&tree, &format!("{args} {FLAGS}")), input.as_bytes());
    }
    check_log(
        &tree,
        json!([
            { "by": "client", "request": { "op": "glob", "pattern": "*" }, "outcome": "ok", "refused": [] },
            { "request": { "op": "grep" }, "outcome": "ok", "refused": [".env"] },
            { "request": { "op": "ls" }, "outcome": "not-found", "refused": ["vault"] },
            { "request": { "op": "read" }, "outcome": "access-denied", "refused": [".env"] },
            { "outcome": "outside-root", "refused": ["/elsewhere"] },
            { "request": { "op": "why", "path": "a" }, "outcome": "ok" },
            { "by": "guest", "request": { "op": "read", "path": "a" }, "outcome": "ok" },
            { "by": "guest", "request": { "op": "file" }, "outcome": "not-found", "refused": ["vault"] },
            { "by": "client", "request": { "op": "run", "file": "root/s.py" }, "outcome": "exited", "refused": ["vault"] },
            { "request": { "path": "a\n" }, "outcome": "not-found" },
            { "request": { "op": "ls" }, "outcome": "invalid-request" },
            { "outcome": "invalid-request" },
            { "request": { "op": "run", "language": "python", "code": "print(input())" }, "outcome": "exited" },
            { "request": { "op": "read", "path": "a" }, "outcome": "ok" },
        ]),
    );
    assert_eq!(tree.join("log").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_run_that_is_interrupted_or_stuck_is_logged() {
    let tree = tree();
    let mut spinning = command(&tree, &format!("run spin.wat {FLAGS}")).spawn().unwrap();
    spinning.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    kill_process(Pid::from_child(&spinning), Signal::INT).unwrap();
    assert_eq!(spinning.wait().unwrap().code(), Some(130));
    let mut unread = command(&tree, &format!("run flood.wat --timeout 2s {FLAGS}")).spawn().unwrap();
    assert_eq!(unread.wait().unwrap().code(), Some(124));
    check_log(
        &tree,
        json!([{ "outcome": "cancelled" }, { "request": { "file": "flood.wat" }, "outcome": "timed-out" }]),
    );
}

#[test]
fn the_stat_of_a_denied_directory_is_logged_just_after_its_listing() {
    let tree = Tree::new(
        json!({ "root/a/.ssh/key": "", "root/s.py": "import os; os.listdir('a'); os.stat('a/.ssh');" }),
    );
    finish(&mut command(&tree, "run root/s.py --root root --audit log"), b"");
    let log = std::fs::read_to_string(tree.join("log")).unwrap();
    assert!(log.contains(r#""refused":["a/.ssh"]"#), "{log}");
}

#[test]
fn a_log_under_the_root_is_refused_by_any_spelling() {
    let tree = tree();
    tree.write(&json!({
        "dir": { "link": "root" }, "dangling": { "link": "root/log" }, "chain": { "link": "dangling" },
        "root/out": { "link": "../log" },
    }));
    for log in ["root/log", "$ROOT/root/vault/../log", "dir/log", "dangling", "chain", "root/out"] {
        ran(&tree, &format!("ls --root root --audit {log}")).failed(2, "lies under the root");
        assert!(!tree.join("root/log").exists(), "{log}");
    }
    ran(&tree, "ls --root root --audit absent/log").failed(2, "cannot be opened");
}

#[test]
#[cfg(target_os = "linux")]
fn an_answer_that_could_not_be_logged_is_withheld() {
    let tree = tree();
    for (args, input) in
        [("read a", ""), ("call", "{\"op\": \"read\", \"path\": \"a\"}"), ("mcp", &mcp_read())]
    {
        let ran =
            finish(&mut command(&tree, &format!("{args} --root root --audit /dev/full")), input.as_bytes());
        let said = ran.stdout + &ran.stderr;
        assert!(
            said.contains("could not be logged") && said.contains("No space") && !said.contains("CONTENT"),
            "{said}"
        );
    }
}

#[test]
fn one_run_can_take_only_so_much_of_the_log() {
    let tree = tree();
    tree.write(&json!({ "flood.py": "for path in ['x' * 60000] * 300 + ['vault/b']:\n try: read(path)\n except OSError: pass" }));
    ran(&tree, &format!("run {FLAGS} flood.py")).printed();
    let log = std::fs::read_to_string(tree.join("log")).unwrap();
    let run: Value = serde_json::from_str(log.lines().last().unwrap()).unwrap();
    assert_eq!(run["request"]["unlogged_queries"], 302 - log.lines().count());
    assert!(log.len() < 9 << 20 && run["refused"] == json!(["vault"]), "{run}");
}
