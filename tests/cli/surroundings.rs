//! Starting in an odd place, or under a low limit on processes.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use serde_json::json;
use transom_tests::Tree;
use transom_tests::mcp::{initialize, tool_call};

use crate::{Ran, command, finish};

#[test]
fn mcp_serves_the_home_directory_or_the_top_only_if_asked() {
    let tree = Tree::new(json!({ "users/me/project/a": "", "link": { "link": "users/me" } }));
    let serve = |dir: &str, args: &str| {
        let mut command = command(&tree, &format!("mcp --no-index --tools ls{args}"));
        command.current_dir(tree.join(dir)).env("HOME", tree.join("link"));
        finish(&mut command, format!("{}\n", initialize()).as_bytes())
    };
    serve("/", "").failed(2, "is the top of the file system");
    serve("users/me", "").failed(2, "is the home directory");
    serve("users", "").failed(2, "is above the home directory");
    for (dir, args) in
        [("users/me/project", ""), ("users/me", " --root ."), ("users/me", " --mount p=project")]
    {
        assert!(serve(dir, args).printed().contains("serverInfo"));
    }
}

/// Copies a line of its input to its output.
const ECHO: &str = r#"(module
    (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
    (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
    (memory (export "memory") 1) (data (i32.const 0) "\40\00\00\00\07\00\00\00")
    (func (export "_start")
        (if (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8)) (then unreachable))
        (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))))"#;

/// The limit counts all of a user's threads, and does not bind root. So root tries each limit as a
/// user who has no others, and anyone else can only try the lowest.
#[test]
fn a_low_limit_on_processes_gives_an_answer_or_a_clear_error() {
    let session = format!("{}\n{}\n", initialize(), tool_call(1, "grep", json!({ "pattern": "needle" })));
    let tree = Tree::new(json!({
        "root/found.txt": "needle\n", "echo.wat": ECHO, "mcp.in": session, "line.in": "needle\n", "cache": null,
        "call.in": "{\"op\": \"grep\", \"pattern\": \"needle\"}\n",
    }));
    let user = rustix::process::geteuid().is_root().then(|| 1_000_000 + std::process::id());
    fs::set_permissions(tree.path(), Permissions::from_mode(0o755)).unwrap();
    std::os::unix::fs::chown(tree.join("cache"), user, None).unwrap();
    fs::copy(transom_tests::binary(), tree.join("transom")).unwrap();
    let ran = |limit: usize, args: &str, input: &str| -> Ran {
        let mut command = Command::new("bash");
        command.args(["-c", &format!("ulimit -u {limit}; exec ./transom {args} --root root")]);
        command.current_dir(tree.path()).env("TRANSOM_CACHE_DIR", tree.join("cache/transom"));
        command.stdin(File::open(tree.join(input)).unwrap()).stdout(Stdio::piped());
        user.inspect(|user| _ = command.uid(*user));
        command.output().unwrap().into()
    };
    let limits = if user.is_some() { vec![1, 2, 3, 4, 5, 6, 7, 8, 64] } else { vec![1] };
    for (args, input, wanted) in [
        ("grep needle", "line.in", "found.txt"),
        ("call", "call.in", "found.txt"),
        ("mcp --tools grep", "mcp.in", "found.txt"),
        ("run echo.wat", "line.in", "needle"),
    ] {
        for &limit in &limits {
            let ran = ran(limit, args, input);
            let said = format!("{}{}", ran.stdout, ran.stderr);
            assert!(!said.contains("panicked"), "{args} under {limit}: {ran:?}");
            let is_explained = limit < 64 && said.contains("limit on processes");
            assert!(ran.stdout.contains(wanted) || is_explained, "{args} under {limit}: {ran:?}");
        }
    }
    ran(1, "run echo.wat", "line.in").failed(125, "a thread cannot be started");
}
