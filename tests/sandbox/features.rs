//! Garbage collection, exceptions and atomics work, and stay within a guest's limits.

use std::time::Duration;

use transom::{Outcome, Report, Run, Sandbox};

use crate::modules::{module, run, run_in};
use crate::{SANDBOX, assert_stopped, limits};

const LIST: &str = "(type $bytes (array (mut i8)))
    (type $node (struct (field (ref null $node)) (field (ref $bytes))))
    (global $head (mut (ref null $node)) (ref.null $node))";

fn briefly(wat: String) -> Report {
    run_in(&SANDBOX, wat, Run::new().timeout(Duration::from_millis(400))).unwrap()
}

fn unpooled() -> Sandbox {
    transom_tests::sandbox().limits(limits(|_| {})).long_lived(false).build().unwrap()
}

fn shared(declarations: &str, body: &str) -> String {
    module(declarations, body).replace(r#"(export "memory") 1)"#, r#"(export "memory") 1 65536 shared)"#)
}

#[test]
fn a_guest_uses_gc_exceptions_and_external_references() {
    let declarations = "(type $box (struct (field i32))) (tag $thrown (param externref))
        (table $kept 1 externref)
        (func $throw (throw $thrown (extern.convert_any (struct.new $box (i32.const 42)))))";
    let body = "(table.set $kept (i32.const 0)
          (block $caught (result externref) (try_table (catch $thrown $caught) (call $throw)) unreachable))
        (call $exit (struct.get $box 0 (ref.cast (ref $box) (any.convert_extern (table.get $kept (i32.const 0))))))";
    // The heap must find a slot even when the guest has taken every memory that it may.
    let report = run(module(&format!("{declarations} {}", "(memory 0)".repeat(3)), body));
    assert_eq!((report.outcome, report.exit_code), (Outcome::Exited, 42), "{:?}", report.notes);
}

#[test]
fn a_gc_heap_counts_toward_the_memory_limit() {
    let allocate = |next: &str| {
        let body = format!(
            "(loop $again
               (global.set $head (struct.new $node {next} (array.new_default $bytes (i32.const 65536))))
               (i32.store (i32.const 32) (i32.add (i32.load (i32.const 32)) (i32.const 1)))
               (br_if $again (i32.lt_u (i32.load (i32.const 32)) (i32.const 512))))"
        );
        module(LIST, &body)
    };
    for sandbox in [&*SANDBOX, &unpooled()] {
        let with = |next| run_in(sandbox, allocate(next), Run::new().memory(16 << 20)).unwrap();
        assert_stopped(&with("(global.get $head)"), Outcome::OutOfMemory, "memory limit of 16777216");
        assert!(with("(ref.null $node)").succeeded(), "garbage is collected");
    }
}

#[test]
fn allocating_and_throwing_meet_the_deadline() {
    let allocations = "(global.set $head (struct.new $node (ref.null $node) (array.new_default $bytes (i32.const 30000000))))";
    let endless = "(loop $again (try_table (catch_all $again) (throw $tag)))";
    let steps = "(i32.store (i32.const 32) (i32.div_u (i32.const -1) (i32.or (i32.const 1) (i32.load (i32.const 32)))))
        (i32.store (i32.load (i32.const 40)) (i32.const 0))";
    let unwind = format!(
        "(tag $tag) (func $down (param i32)
           (block $caught (try_table (catch_all $caught)
             (if (local.get 0) (then (call $down (i32.sub (local.get 0) (i32.const 1)))))))
           {} (throw $tag))",
        steps.repeat(3000)
    );
    for wat in [
        module(LIST, &allocations.repeat(500)),
        module("(tag $tag)", endless),
        module(&unwind, "(call $down (i32.const 100000))"),
    ] {
        assert_stopped(&briefly(wat), Outcome::TimedOut, "time limit");
    }
}

#[test]
fn an_uncaught_exception_is_a_trap() {
    assert_stopped(
        &run(module("(tag $tag)", "(throw $tag)")),
        Outcome::Trapped,
        "exception that nothing caught",
    );
}

#[test]
fn atomics_work_on_one_thread() {
    let cases = [
        ("(drop (i32.atomic.rmw.add (i32.const 64) (i32.const 7))) (i32.atomic.load (i32.const 64))", 7),
        ("(memory.atomic.notify (i32.const 64) (i32.const 1))", 0),
        ("(memory.atomic.wait32 (i32.const 64) (i32.const 9) (i64.const -1))", 1),
        ("(memory.atomic.wait32 offset=4 (i32.const 0) (i32.const 7) (i64.const 0))", 2),
        ("(memory.atomic.wait64 (i32.const 64) (i64.const 0) (i64.const 50000000))", 2),
    ];
    for (expression, value) in cases {
        let report = run(shared("", &format!("{expression} (call $exit)")));
        assert_eq!((report.outcome, report.exit_code), (Outcome::Exited, value), "{expression}");
        assert!(!expression.contains("wait64") || report.duration >= Duration::from_millis(50));
    }
}

#[test]
fn an_atomic_wait_meets_the_deadline() {
    for nanoseconds in [-1, i64::MAX] {
        let wait =
            format!("(drop (memory.atomic.wait32 (i32.const 64) (i32.const 0) (i64.const {nanoseconds})))");
        assert_stopped(&briefly(shared("", &wait)), Outcome::TimedOut, "time limit");
    }
    let component = r#"(component
        (core module $m (memory 1 1 shared)
          (func (export "run") (result i32) (memory.atomic.wait32 (i32.const 0) (i32.const 0) (i64.const -1))))
        (core instance $i (instantiate $m))
        (func $run (result (result)) (canon lift (core func $i "run")))
        (instance $exports (export "run" (func $run)))
        (export "wasi:cli/run@0.2.0" (instance $exports)))"#;
    assert!(run(component).stderr_text().contains("atomic wait cannot block in a component"));
    let early = "(func $early (drop (memory.atomic.wait32 (i32.const 64) (i32.const 0) (i64.const 1000))))";
    let report = run(shared(&format!("{early} (start $early)"), ""));
    assert!(report.outcome == Outcome::Trapped && report.notes[0].contains("`start` function"), "{report:?}");
}

#[test]
fn a_shared_memory_counts_toward_the_memory_limit() {
    let wat = shared("", "(if (i32.lt_s (memory.grow (i32.const 100)) (i32.const 0)) (then unreachable))");
    let with = |mib: usize| run_in(&SANDBOX, &*wat, Run::new().memory(mib << 20)).unwrap();
    assert_stopped(&with(6), Outcome::OutOfMemory, "memory limit");
    assert!(with(7).succeeded());
}

#[test]
fn a_program_built_for_threads_runs_and_can_start_none() {
    let typed = r#"(import "transom:fs/search@0.1.0" "glob" (func (param i32 i32)))
        (export "memory" (memory 0))"#;
    for imports in ["", typed] {
        let report = run(format!(
            r#"(module {imports}
        (import "env" "memory" (memory 1 1 shared))
        (import "wasi" "thread-spawn" (func $spawn (param i32) (result i32)))
        (func (export "_start") (if (i32.ge_s (call $spawn (i32.atomic.load (i32.const 0))) (i32.const 0)) (then unreachable)))
        (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) i32.const 0))"#
        ));
        assert!(report.succeeded(), "{:?}", report.notes);
    }
}
