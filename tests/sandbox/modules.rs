//! WASI preview 1 modules and WAT, and what only handwritten code can attempt.

use std::time::Duration;

use transom::{Outcome, Report, Run, Sandbox, SandboxError};

use crate::{SANDBOX, assert_stopped, limits, plain};

/// A module that prints `trying` and then runs `body`.
pub(crate) fn module(declarations: &str, body: &str) -> String {
    format!(
        r#"(module
          (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
          (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
          (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
          (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
          (import "wasi_snapshot_preview1" "path_open"
            (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
          (memory (export "memory") 1)
          (data (i32.const 0) "\08\00\00\00\07\00\00\00trying\n")
          {declarations}
          (func (export "_start")
            (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 16)))
            {body}))"#
    )
}

pub(crate) fn run_in(sandbox: &Sandbox, wat: impl Into<Vec<u8>>, run: Run) -> Result<Report, SandboxError> {
    let (_tree, workspace) = plain();
    sandbox.block_on(async { sandbox.load(wat).await?.run(&workspace, run).await })
}

pub(crate) fn run(wat: impl Into<Vec<u8>>) -> Report {
    run_in(&SANDBOX, wat, Run::new()).unwrap()
}

pub(crate) fn refusal(wat: &str) -> String {
    match run_in(&SANDBOX, wat, Run::new()) {
        Err(SandboxError::InvalidGuest(why)) => why,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_module_keeps_its_exit_status_whatever_its_memory() {
    let cases = [("", 0, 0), ("(memory 1)", 42, 42), (r#"(memory (export "memory") 1 1)"#, 256, 255)];
    for (memory, status, reported) in cases {
        let report = run(format!(
            r#"(module (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32))) {memory}
               (func (export "_start") (call $exit (i32.const {status})) unreachable))"#
        ));
        assert_eq!((report.outcome, report.exit_code), (Outcome::Exited, reported), "{:?}", report.notes);
    }
}

#[test]
fn text_is_read_as_editors_save_it() {
    let text = "\u{feff}(module\r\n(func (export \"_start\")))\r\n";
    assert!(run(text).succeeded());
    assert!(run(text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).succeeded());
}

#[test]
fn a_module_reads_files_and_cannot_write_them() {
    let open = |flags: u32| {
        format!(
            "(call $open (i32.const 3) (i32.const 0) (i32.const 32) (i32.const 9) (i32.const {flags})
               (i64.const 2) (i64.const 0) (i32.const 0) (i32.const 20))"
        )
    };
    let copy = "(drop (call $read (i32.load (i32.const 20)) (i32.const 0) (i32.const 1) (i32.const 4)))
        (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 16)))";
    let body = format!("(drop {}) {copy} (call $exit {})", open(0), open(8));
    let report = run(module(r#"(data (i32.const 32) "plain.txt")"#, &body));
    const READ_ONLY: i32 = 69;
    assert_eq!((&*report.stdout_text(), report.exit_code), ("trying\nplain\n", READ_ONLY));
}

#[test]
fn code_with_no_loop_still_meets_its_deadline() {
    let calls = "(drop (call $random (i32.const 0) (i32.const 60000)))".repeat(3000);
    let steps = "(i32.store (i32.const 32) (i32.div_u (i32.const -1) (i32.or (i32.const 1) (i32.load (i32.const 32)))))
        (i32.store (i32.load (i32.const 40)) (i32.const 0))"
        .repeat(3000);
    let unwind = format!(
        "(func $down (param i32)
           (if (local.get 0) (then (call $down (i32.sub (local.get 0) (i32.const 1))))) {steps})"
    );
    for wat in [module("", &calls), module(&unwind, "(call $down (i32.const 100000))")] {
        let report = run_in(&SANDBOX, wat, Run::new().timeout(Duration::from_millis(250))).unwrap();
        assert_stopped(&report, Outcome::TimedOut, "time limit");
    }
}

#[test]
fn memories_and_tables_share_one_limit() {
    let grow = |what: &str| format!("(if (i32.lt_s {what} (i32.const 0)) (then unreachable))");
    let body = [
        grow("(memory.grow (i32.const 48))"),
        grow("(memory.grow $second (i32.const 48))"),
        grow("(table.grow $table (ref.null func) (i32.const 200000))"),
    ];
    let wat = module("(memory $second 0) (table $table 0 funcref)", &body.concat());
    let with = |mib: usize| run_in(&SANDBOX, &*wat, Run::new().memory(mib << 20)).unwrap();
    assert_stopped(&with(5), Outcome::OutOfMemory, "memory limit");
    assert_stopped(&with(7), Outcome::OutOfMemory, "memory limit");
    assert!(with(8).succeeded());
    let wide =
        module("(table $table 0 funcref)", &grow("(table.grow $table (ref.null func) (i32.const 262145))"));
    assert_stopped(&run(wide), Outcome::OutOfMemory, "limit of 262144 elements in a table");
}

#[test]
fn what_a_guest_declares_is_bounded_with_a_pool_and_without() {
    let unpooled = transom_tests::sandbox().limits(limits(|_| {})).long_lived(false).build().unwrap();
    let cases = [
        ("(memory 5000)".to_string(), "memory limit of 268435456"),
        ("(memory 0)".repeat(5), "limit of 4"),
        ("(table 0 funcref)".repeat(9), "limit of 8"),
        ("(table 262145 funcref)".into(), "limit of 262144"),
    ];
    for sandbox in [&*SANDBOX, &unpooled] {
        for (declared, why) in &cases {
            let text =
                match run_in(sandbox, format!(r#"(module {declared} (func (export "_start")))"#), Run::new())
                {
                    Ok(report) => report.stderr_text(),
                    Err(error) => error.to_string(),
                };
            assert!(text.contains(why), "{declared}: {text}");
        }
    }
}

#[test]
fn a_missing_import_is_named() {
    let component =
        r#"(component (import "wasi:http/outgoing-handler@0.2.0" (instance (export "handle" (func)))))"#;
    assert!(refusal(component).contains("wasi:http/outgoing-handler"));
    for (from, name) in [("env", "system"), ("wasi_snapshot_preview1", "sock_open")] {
        let why = refusal(&format!(r#"(module (import "{from}" "{name}" (func)) (func (export "_start")))"#));
        assert!(why.contains(name), "{why}");
    }
}

#[test]
fn what_is_no_command_is_refused_with_the_reason() {
    let cases = [
        ("print(1)", "neither WebAssembly nor its text format"),
        ("\0asm\x01\0\0\0\x01\x7f", "unexpected end"),
        ("(module)", "_start"),
        ("(component)", "not a `wasi:cli` command"),
        (r#"(module (func (export "_start") i32.add))"#, "type mismatch"),
        (r#"(module (import "\1b[2J" "x" (func)) (func (export "_start")))"#, "[2J"),
    ];
    for (wat, reason) in cases {
        let why = refusal(wat);
        assert!(why.contains(reason) && !why.contains('\x1b'), "{wat}: {why}");
    }
}

#[test]
fn a_refusal_names_the_version_or_the_feature() {
    let start = r#"(func (export "_start"))"#;
    let cases = [
        (
            r#"(component (import "wasi:cli/stdout@0.3.0" (instance)))"#.into(),
            "WASI 0.3 (`wasi:cli/stdout@0.3.0`)",
        ),
        (
            r#"(component (import "a:b/c" (instance (export "d" (func)))))"#.into(),
            "`d` from `a:b/c`, which is not provided",
        ),
        (format!(r#"(module (import "wasi_unstable" "fd_close" (func)) {start})"#), "wasi_unstable"),
        (
            format!(r#"(module (import "wasi_snapshot_preview1" "fd_close" (func)) {start})"#),
            "incompatible import type",
        ),
        (format!(r#"(module (import "transom:fs/search@0.1.0" "write" (func)) {start})"#), "`write`"),
        (format!("(module (memory i64 1) {start})"), "feature `memory64`"),
        (format!("(module (func try catch_all end) {start})"), "feature `legacy-exceptions`"),
        (r#"(module (func (export "_start") (param i32)))"#.into(), "no parameters"),
    ];
    for (wat, reason) in cases {
        let why = refusal(&wat);
        assert!(why.contains(reason), "{wat}: {why}");
    }
}
