//! `transom call`.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use transom_tests::{Host, Tree, fits};

use crate::run::module;
use crate::{command, finish};

#[track_caller]
fn check(got: Value, want: Value) {
    assert!(fits(&want, &got), "want {want}\n got {got}");
}

#[test]
fn a_bad_line_gets_an_envelope_and_the_next_is_served() {
    let tree = Tree::new(json!({}));
    let mut host = Host::call(tree.path(), &["--no-index"]);
    let (deep, wide) =
        (format!("{{\"op\":{}", "[".repeat(50_000)), json!({ "op": "ls", "paths": vec![0; 100_001] }));
    for (line, kind, says) in [
        (&b""[..], "invalid-request", "not a JSON object"),
        (b"[1]", "invalid-request", "not a JSON object"),
        (b"{\"op\": \"\xff\"}", "invalid-request", "not a JSON object"),
        (br#"{"op": "ls"} {"op": "ls"}"#, "invalid-request", "trailing"),
        (deep.as_bytes(), "invalid-request", "recursion"),
        (b"{}", "invalid-request", "one of glob"),
        (br#"{"op": "write"}"#, "invalid-request", "`write` is not an operation"),
        (br#"{"op": "grep"}"#, "invalid-request", "pattern"),
        (br#"{"op": "ls", "limit": -1}"#, "invalid-request", "limit"),
        (br#"{"op": "status", "x": 1}"#, "invalid-request", "no such field"),
        (br#"{"op": "run", "code": "1", "wasm": "AA=="}"#, "invalid-request", "either"),
        (br#"{"op": "run", "code": "1", "x": 1}"#, "invalid-request", "repl, inputs, value"),
        (br#"{"op": "run", "wasm": "?"}"#, "invalid-request", "base64"),
        (br#"{"op": "run", "code": "1", "language": "perl"}"#, "invalid-request", "python"),
        (br#"{"op": "run", "code": "1", "timeout_ms": 0}"#, "invalid-request", "above 0"),
        (wide.to_string().as_bytes(), "limit-exceeded", "100000 values"),
        (&vec![b' '; 65 << 20], "limit-exceeded", "67108864 bytes"),
    ] {
        check(serde_json::from_str(&host.ask_raw(line)).unwrap(), json!([false, { "has": says }, kind]));
        assert_eq!(host.ask(&json!({ "op": "status" })), json!([true, { "index": "off" }, null]));
    }
}

#[test]
fn a_file_of_requests_is_answered_in_order_however_it_was_saved() {
    let tree = Tree::new(json!({ "a": "1", "b": "2" }));
    let input = "\u{feff}{\"op\": \"read\", \"path\": \"a\"}\r\n{\"op\": \"read\", \"path\": \"b\"}";
    let answers = finish(&mut command(&tree, "call"), input.as_bytes()).printed();
    let answers = answers.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    check(answers, json!([[true, { "text": "1" }, null], [true, { "text": "2" }, null]]));
}

#[test]
fn a_guest_that_ran_is_a_result_however_it_ended() {
    let tree = Tree::new(json!({}));
    let mut host = Host::call(tree.path(), &["--timeout", "2s", "--max-output", "4", "--memory", "128MiB"]);
    assert_eq!(host.ask(&json!({ "op": "status" }))[1]["index"], "ready");
    let wat = |body| json!({ "code": module(body), "language": "wat" });
    let with_time = |ms| json!({ "code": module("(loop (br 0))"), "language": "wat", "timeout_ms": ms });
    for (mut request, want) in [
        (
            json!({ "wasm": BASE64_STANDARD.encode(module("(call $say)")) }),
            json!({ "outcome": "exited", "exit_code": 0, "stdout": "x\x1b\n", "stderr": "", "output_truncated": false }),
        ),
        (wat("(call $say) (call $say)"), json!({ "stdout": "x\x1b\nx", "output_truncated": true })),
        (wat("unreachable"), json!({ "outcome": "trapped", "exit_code": 126 })),
        (wat("(drop (memory.grow (i32.const 4096))) unreachable"), json!({ "outcome": "out-of-memory" })),
        (with_time(20), json!({ "outcome": "timed-out", "exit_code": 124 })),
        (with_time(u64::MAX), json!({ "outcome": "timed-out" })),
        (
            json!({ "code": "import sys; n = input() + sys.argv[1]", "stdin": "a", "args": "b", "repl": "r" }),
            json!({ "exit_code": 0 }),
        ),
        (json!({ "code": "print(n)", "repl": "r" }), json!({ "stdout": "ab\n" })),
        (json!({ "code": "print(n)" }), json!({ "outcome": "exited", "exit_code": 1 })),
    ] {
        request["op"] = json!("run");
        let got = host.ask(&request);
        assert!(got[1]["duration_ms"].is_f64(), "{got}");
        check(got, json!([true, want, null]));
    }
    check(
        host.ask(&json!({ "op": "run", "wasm": "AAAA" })),
        json!([false, { "has": "cannot run" }, "invalid-request"]),
    );
}

#[test]
fn status_says_how_much_of_the_tree_is_watched_and_indexed() {
    let tree = Tree::new(json!({ "a": "x", "d/b": "y", "d/c": "z" }));
    let status = Host::call(tree.path(), &[]).ask(&json!({ "op": "status" }));
    let count = |name: &str| status[1]["coverage"][name].as_u64().unwrap();
    assert_eq!((count("directories"), count("files"), count("indexed")), (2, 3, 3));
    assert_eq!(count("watched"), if cfg!(target_os = "linux") { 2 } else { 0 });
}

#[test]
fn inputs_and_the_value_keep_big_integers_and_null_and_may_hold_many_values() {
    let tree = Tree::new(json!({}));
    let mut host = Host::call(tree.path(), &["--no-index"]);
    let line = br#"{"inputs": {"n": 123456789012345678901234567890}, "op": "run", "code": "[n + 1]"}"#;
    assert!(host.ask_raw(line).contains(r#""value":[123456789012345678901234567891]"#));
    let mut value = |code: &str, inputs: Value| {
        host.ask(&json!({ "op": "run", "code": code, "inputs": inputs }))[1].get("value").cloned()
    };
    assert_eq!(value("n", json!({ "n": null })), Some(Value::Null));
    assert_eq!(value("n = 1", Value::Null), None);
    assert_eq!(value("len(n)", json!({ "n": vec![0; 200_000] })), Some(json!(200_000)));
    let refused = host.ask(&json!({ "op": "run", "code": "1", "inputs": [1] }));
    check(refused, json!([false, { "has": "an object of names" }, "invalid-request"]));
    let refused = host.ask(&json!({ "op": "ls", "inputs": {} }));
    check(refused, json!([false, { "has": "no such field" }, "invalid-request"]));
}
