//! `transom run`.

use serde_json::json;
use transom_tests::{Tree, example};

use crate::{Ran, command, finish, on_terminal, ran, with_closed_pipe};

/// A WASI module that runs `body`, where `$say` prints `x` and an escape.
pub(crate) fn module(body: &str) -> String {
    format!(
        r#"(module
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "\08\00\00\00\03\00\00\00x\1b\n")
  (func $say (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 16))))
  (func (export "_start") {body}))"#
    )
}

fn guests() -> Tree {
    Tree::new(json!({
        "say.wat": module("(call $say)"),
        "fail.wat": module("(call $exit (i32.const 1))"),
        "trap.wat": module("unreachable"),
        "spin.wat": module("(call $say) (loop (br 0))"),
        "flood.wat": module("(loop (call $say) (br 0))"),
        "grow.wat": module("(if (i32.lt_s (memory.grow (i32.const 1024)) (i32.const 0)) (then unreachable))"),
        "needy.wat": r#"(component (import "other:thing/x" (instance (export "f" (func)))))"#,
        "junk.wasm": "junk", "notes.txt": "", "latin.py": { "hex": "23e90a" },
    }))
}

#[test]
fn the_status_tells_a_timeout_a_failed_start_and_a_limit_apart() {
    let tree = guests();
    assert_eq!(ran(&tree, "run grow.wat").printed(), "");
    for (args, status, says) in [
        ("run fail.wat", 1, ""),
        ("run spin.wat --timeout 200ms", 124, "time"),
        ("run absent.wasm", 125, "absent.wasm cannot be read"),
        ("run junk.wasm", 125, "the guest cannot run"),
        ("run needy.wat", 125, "other:thing/x"),
        ("run notes.txt", 125, "give its --lang"),
        ("run latin.py", 125, "save it as UTF-8"),
        ("run say.wat --root absent", 125, "the root absent"),
        ("run say.wat --memory lots", 125, "not a size"),
        ("run", 125, "required"),
        ("run trap.wat", 126, "unreachable"),
        ("run grow.wat --memory 32MiB", 126, "memory"),
        ("run flood.wat --max-output 30", 126, "output limit"),
    ] {
        ran(&tree, args).failed(status, says);
    }
    assert_eq!(ran(&tree, "run spin.wat --timeout 200ms").stdout, "x\x1b\n");
}

#[test]
fn a_script_has_its_language_arguments_input_and_status() {
    let python = "import sys\nprint(sys.argv[1:], input())\nprint('oh', file=sys.stderr)\nsys.exit(42)\n";
    let utf16: String =
        "\u{feff}print('é')\r\n".encode_utf16().map(|unit| format!("{:04x}", unit.swap_bytes())).collect();
    let tree = Tree::new(json!({
        "a.py": python, "b.js": "console.log(1 + 1)", "c.ts": "const n: number = 3; console.log(n)", "d.py": { "hex": utf16 },
    }));
    let Ran { status, stdout, stderr } = finish(&mut command(&tree, "run a.py -- one --two"), b"in\n");
    assert_eq!((status, &*stdout), (42, "['one', '--two'] in\n"));
    assert!(stderr.ends_with("oh\n"));
    for (args, want) in [
        ("run b.js", "2\n"),
        ("run c.ts", "3\n"),
        ("run d.py", "é\n"),
        ("run -c print(len(glob('*.py')))", "2\n"),
        ("run --index -c print(len(glob('*.py')))", "2\n"),
        ("run -c print(__import__('sys').argv[1]) -- arg", "arg\n"),
        ("run --lang js -c console.log(glob('*.ts')[0])", "c.ts\n"),
    ] {
        assert_eq!(ran(&tree, args).printed(), want);
    }
    assert_eq!(finish(&mut command(&tree, "run -"), b"print(5)").printed(), "5\n");
}

#[test]
fn output_is_untouched_in_a_pipe_and_escaped_on_a_terminal() {
    let tree = guests();
    assert_eq!(ran(&tree, "run say.wat").printed(), "x\x1b\n");
    assert_eq!(on_terminal(command(&tree, "run say.wat")), "x\\u001b\n");
}

#[test]
fn a_closed_pipe_is_quiet_and_a_stuck_one_times_out() {
    let tree = guests();
    let closed = with_closed_pipe(&mut command(&tree, "run flood.wat"), b"");
    assert_eq!((closed.status, &*closed.stderr), (0, ""));
    let mut unread = command(&tree, "run flood.wat --timeout 1s").spawn().unwrap();
    assert_eq!(unread.wait().unwrap().code(), Some(124));
    if cfg!(target_os = "linux") {
        let full = std::fs::File::create("/dev/full").unwrap();
        finish(command(&tree, "run say.wat").stdout(full), b"").failed(126, "No space left");
    }
}

#[test]
fn the_rust_examples_do_what_they_say() {
    let tree = Tree::new(json!({
        "a/1": "// TODO one\n  next\nlock\nlock\n", "b/2": "lock FIXME\n", "sound/3": "lock TODO\n", "top": "lock\0",
    }));
    let run =
        |name, rest| ran(&tree, &format!("run --hide /sound {}{rest}", example(name).display())).printed();
    let survey = "a 2\nb 1\n# 3 matching lines in 2 of 3 files; 2 top-level directories\n";
    assert_eq!(run("survey", " -- lock"), survey);
    assert_eq!(run("todos", ""), "a/1:1: // TODO one\n    next\nb/2:1: lock FIXME\n");
    assert_eq!(
        run("largest", ""),
        "        29 a/1: // TODO one\n        11 b/2: lock FIXME\n         5 top: (binary)\n"
    );
    ran(&tree, &format!("run {} -- (", example("survey").display())).failed(1, "unclosed group");
}
