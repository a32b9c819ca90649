//! Guests run, or fail with the right advice, on a host that is damaged, confined or forked.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::Duration;

use rustix::process::{Pid, WaitOptions, waitpid};
use serde_json::json;
use transom::Run;
use transom_tests::{Tree, binary};

use crate::plain;

/// A guest that exits with the last byte of its data, which is 7.
fn with_data(length: usize) -> Tree {
    let wat = format!(
        r#"(module (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
             (memory (export "memory") 64) (data (i32.const 0) "{}\07")
             (func (export "_start") (call $exit (i32.load8_u (i32.const {length})))))"#,
        "x".repeat(length)
    );
    Tree::new(json!({ "guest.wat": wat, "cache": null }))
}

/// Runs a shell script in `tree`, in which `run` runs the guest.
fn shell(tree: &Tree, prefix: &[&str], script: &str) -> Output {
    let words = [prefix, &["sh", "-ec"]].concat();
    let mut command = Command::new(words[0]);
    command
        .args(&words[1..])
        .arg(format!("run() {{ \"$0\" run guest.wat \"$@\"; }}; {script}"))
        .arg(binary());
    command.env("TRANSOM_CACHE_DIR", tree.join("cache")).current_dir(tree.path()).output().unwrap()
}

/// As [`shell`], where the script may mount file systems. None where the system lets no user do so.
#[cfg(target_os = "linux")]
fn with_own_mounts(tree: &Tree, script: &str) -> Option<Output> {
    let unshare = ["unshare", "--map-root-user", "--mount"];
    let is_allowed = shell(tree, &unshare, "mount -t tmpfs none cache").status.success();
    if !is_allowed {
        eprintln!("skipped: this user cannot make a mount namespace");
    }
    is_allowed.then(|| shell(tree, &unshare, script))
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

fn cached(tree: &Tree, extension: &str) -> Option<PathBuf> {
    let mut paths = fs::read_dir(tree.join("cache")).unwrap().map(|entry| entry.unwrap().path());
    paths.find(|path| path.extension().unwrap() == extension)
}

#[test]
fn a_damaged_entry_of_the_right_length_is_replaced() {
    for (length, is_large) in [(100, false), (2 << 20, true)] {
        let tree = with_data(length);
        let run = || {
            let output = shell(&tree, &[], "run");
            assert_eq!(output.status.code(), Some(7), "{}", stderr(&output));
            stderr(&output)
        };
        run();
        for eighth in [0, 3, 8] {
            std::thread::sleep(Duration::from_millis(50));
            assert_eq!(run(), "");
            assert_eq!(cached(&tree, "verified").is_some(), is_large);
            let entry = File::options().write(true).open(cached(&tree, "cwasm").unwrap()).unwrap();
            let before = entry.metadata().unwrap();
            entry.write_all_at(b"damage", (before.len() - 6) * eighth / 8).unwrap();
            entry.set_modified(before.modified().unwrap()).unwrap();
            assert_eq!(run().matches("is damaged").count(), 1, "{length} {eighth}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_cache_on_a_noexec_mount_is_used() {
    let script = "mount -t tmpfs -o noexec,mode=700 none cache
        for _ in 1 2; do run || echo $?; stat -c '%i %z' cache/*; done";
    let Some(output) = with_own_mounts(&with_data(100), script) else { return };
    let printed = String::from_utf8_lossy(&output.stdout);
    let lines: Vec<_> = printed.lines().collect();
    assert_eq!(lines, ["7", lines[1], "7", lines[1]], "{}", stderr(&output));
}

#[test]
#[cfg(target_os = "linux")]
fn a_guest_is_compiled_with_no_proc() {
    let Some(output) = with_own_mounts(&with_data(100), "mount -t tmpfs none /proc; run") else { return };
    assert_eq!(output.status.code(), Some(7), "{}", stderr(&output));
}

#[test]
#[cfg(target_os = "linux")]
fn a_low_limit_on_address_space_is_named() {
    // Each memory reserves room to grow.
    let memories = r#"(module (memory 1) (memory 1) (memory 1) (memory 1) (func (export "_start")))"#;
    for (wat, failed) in
        [(memories, "no memory for the guest"), (&crate::compiler::bomb(), "ran out of memory")]
    {
        let said = stderr(&shell(&Tree::new(json!({ "guest.wat": wat })), &[], "ulimit -v 250000; run"));
        assert!(said.contains(failed) && said.contains("250000 KiB") && said.contains("ulimit -v"), "{said}");
    }
    // The default `total_memory` is half of the limit.
    let large = Tree::new(json!({ "guest.wat": r#"(module (memory 9000) (func (export "_start")))"# }));
    let said = stderr(&shell(&large, &[], "ulimit -v 1000000; run --memory 1GiB"));
    assert!(said.contains("total memory") && said.contains("ulimit -v"), "{said}");
    assert_eq!(shell(&with_data(100), &[], "ulimit -v 1000000; run").status.code(), Some(7));
}

/// On macOS, wasmtime's default way to catch traps panics after a fork.
#[test]
fn a_forked_worker_catches_a_guests_trap() {
    const ALONE: &str = "TRANSOM_TEST_ALONE";
    // Another test's thread could hold a lock at the fork, so this one runs again in a process of its own.
    if std::env::var_os(ALONE).is_none() {
        let mut again = Command::new(std::env::current_exe().unwrap());
        again.args(["--exact", "surroundings::a_forked_worker_catches_a_guests_trap"]).env(ALONE, "1");
        let printed = String::from_utf8(again.output().unwrap().stdout).unwrap();
        return assert!(printed.contains("1 passed"), "{printed}");
    }
    let (_tree, workspace) = plain();
    let is_caught = || {
        let wat = r#"(module (memory 1) (func (export "_start") (drop (i32.load (i32.const -8)))))"#;
        let sandbox = transom_tests::sandbox().long_lived(false).build().unwrap();
        let report = sandbox.block_on(async { sandbox.load(wat).await?.run(&workspace, Run::new()).await });
        report.unwrap().stderr_text().contains("out of bounds")
    };
    assert!(is_caught());
    // The sandbox's threads are ending, and must not be inside the allocator at the fork.
    std::thread::sleep(Duration::from_millis(200));
    // SAFETY: these are the C library's signatures. The child runs one guest and exits.
    unsafe extern "C" {
        safe fn fork() -> i32;
        safe fn _exit(status: i32) -> !;
    }
    match Pid::from_raw(fork()) {
        None => _exit(catch_unwind(AssertUnwindSafe(is_caught)).map_or(2, |is_caught| i32::from(!is_caught))),
        child => assert_eq!(waitpid(child, WaitOptions::empty()).unwrap().unwrap().1.exit_status(), Some(0)),
    }
}
