//! What preview 1 adds to WASI 0.2: descriptors, positions, polling, and addresses in a guest's memory.

use std::time::Duration;

use serde_json::json;
use transom::{Outcome, Run, Workspace};
use transom_tests::Tree;

use crate::modules::{module, run, run_in};
use crate::{SANDBOX, assert_stopped, limited, load};

const BAD_DESCRIPTOR: i32 = 8;
const QUOTA: i32 = 19;
const BAD_ADDRESS: i32 = 21;
const INVALID: i32 = 28;

/// Opens `plain.txt`, and stores its descriptor at address 20.
const OPEN: &str = "(call $open (i32.const 3) (i32.const 0) (i32.const 32) (i32.const 9) (i32.const 0)
    (i64.const 2) (i64.const 0) (i32.const 0) (i32.const 20))";
/// Prints what is left of descriptor 4.
const COPY: &str = "(drop (call $read (i32.const 4) (i32.const 0) (i32.const 1) (i32.const 4)))
    (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 16)))";

/// As [`module`], with more functions and with the name of `plain.txt` at address 32.
fn program(body: &str) -> String {
    let imports = r#"(module
        (import "wasi_snapshot_preview1" "fd_close" (func $close (param i32) (result i32)))
        (import "wasi_snapshot_preview1" "fd_renumber" (func $renumber (param i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "fd_seek" (func $seek (param i32 i64 i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))"#;
    module(r#"(data (i32.const 32) "plain.txt")"#, body).replacen("(module", imports, 1)
}

/// What the program printed after its first line, and the value that `body` ends with.
fn evaluate(body: &str) -> (String, i32) {
    let report = run(program(&format!("{body} (call $exit)")));
    assert_eq!(report.outcome, Outcome::Exited, "{body}: {:?}", report.notes);
    (report.stdout_text().replacen("trying\n", "", 1), report.exit_code)
}

#[test]
fn a_guest_may_take_all_of_its_memory() {
    let body = format!(
        "(memory.fill (i32.const 64) (i32.const 255) (i32.sub (i32.shl (memory.size) (i32.const 16)) (i32.const 64)))
         (drop {OPEN}) {COPY} (memory.size)"
    );
    assert_eq!(evaluate(&body), ("plain\n".into(), 1));
}

#[test]
fn a_file_has_a_position() {
    let seek = |offset, whence| {
        format!("(call $seek (i32.const 4) (i64.const {offset}) (i32.const {whence}) (i32.const 48))")
    };
    for (offset, whence, rest, errno) in
        [(2, 0, "ain\n", 0), (1, 1, "lain\n", 0), (-2, 2, "n\n", 0), (-1, 0, "plain\n", INVALID)]
    {
        assert_eq!(evaluate(&format!("(drop {OPEN}) {} {COPY}", seek(offset, whence))), (rest.into(), errno));
    }
}

#[test]
fn a_mistake_is_an_error_number() {
    let cases = [
        ("(call $write (i32.const 9) (i32.const 0) (i32.const 1) (i32.const 16))", BAD_DESCRIPTOR),
        ("(call $write (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 16))", BAD_DESCRIPTOR),
        ("(drop (call $close (i32.const 3))) (call $close (i32.const 3))", BAD_DESCRIPTOR),
        ("(call $renumber (i32.const 1) (i32.const -1))", BAD_DESCRIPTOR),
        ("(call $write (i32.const 1) (i32.const 65532) (i32.const 1) (i32.const 16))", BAD_ADDRESS),
        ("(call $write (i32.const 1) (i32.const 0) (i32.const -1) (i32.const 16))", INVALID),
        ("(call $random (i32.const -1) (i32.const 2))", BAD_ADDRESS),
        ("(call $poll (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 0))", INVALID),
    ];
    for (body, errno) in cases {
        assert_eq!(evaluate(body), (String::new(), errno), "{body}");
    }
}

#[test]
fn a_stream_can_be_renumbered() {
    let report = run(program(&format!(
        "(drop (call $renumber (i32.const 2) (i32.const 1))) (drop {OPEN}) {}",
        COPY.replace("$read (i32.const 4)", "$read (i32.const 2)")
    )));
    assert_eq!((&*report.stdout_text(), &*report.stderr_text()), ("trying\n", "plain\n"));
}

#[test]
fn open_files_are_bounded_and_given_back() {
    let sandbox = limited(|limits| limits.open_files = 2);
    let full = format!("(drop {OPEN}) (drop {OPEN})");
    for (between, errno) in [("", QUOTA), ("(drop (call $close (i32.const 4)))", 0)] {
        let report = run_in(&sandbox, program(&format!("{full} {between} (call $exit {OPEN})")), Run::new());
        assert_eq!(report.unwrap().exit_code, errno);
    }
}

#[test]
fn a_poll_ends_at_its_first_event_or_at_the_deadline() {
    // Subscription 1 is to the monotonic clock, and subscription 2 to the standard input.
    let poll = |nanoseconds: i64, count| {
        format!(
            "(i64.store (i32.const 128) (i64.const 1)) (i32.store (i32.const 144) (i32.const 1))
             (i64.store (i32.const 152) (i64.const {nanoseconds}))
             (i64.store (i32.const 176) (i64.const 2)) (i32.store8 (i32.const 184) (i32.const 1))
             (drop (call $poll (i32.const 128) (i32.const 256) (i32.const {count}) (i32.const 48)))
             (call $exit (i32.add (i32.mul (i32.load (i32.const 48)) (i32.const 10)) (i32.load (i32.const 256))))"
        )
    };
    let slept = run(program(&poll(30_000_000, 1)));
    assert!(slept.exit_code == 11 && slept.duration >= Duration::from_millis(30), "{slept:?}");
    assert_eq!(run(program(&poll(-1, 2))).exit_code, 12);
    let report = run_in(&SANDBOX, program(&poll(-1, 1)), Run::new().timeout(Duration::from_millis(250)));
    assert_stopped(&report.unwrap(), Outcome::TimedOut, "time limit");
}

#[test]
fn a_module_can_use_the_typed_imports_too() {
    let workspace = Tree::new(json!({ "other": "kiwi\n" }));
    let guest = load(&SANDBOX, "preview1/sdk");
    let report =
        SANDBOX.block_on(guest.run(&Workspace::open(workspace.path()).unwrap(), Run::new())).unwrap();
    // The guest expects another tree, and says how many rows it got from this one.
    assert!(report.stderr_text().contains("left: (1, false)"), "{}", report.stderr_text());
}
