//! Variables that outlive a run.

use serde_json::json;

use crate::Scripts;

#[test]
fn variables_are_kept_and_can_be_declared_again() {
    for language in ["javascript", "typescript"] {
        let (mut scripts, repl) = (Scripts::new(), json!({ "repl": "r", "language": language }));
        scripts.print(
            repl.clone(),
            &[
                ("const a = await 1; let b = 2; var v = 3; class C {} function f() { return a + b }", ""),
                ("[a, b, v, C.name, f()]", "[ 1, 2, 3, 'C', 3 ]"),
                ("const a = 10; let b = 20; class C { x = 1 }; [f(), new C().x]", "[ 30, 1 ]"),
                ("const f = () => 0; let v; function a() { return 7 } [f(), v, a()]", "[ 0, undefined, 7 ]"),
                ("import fs from 'fs'; const glob = fs.existsSync('src'); glob", "true"),
                ("import fs from 'fs'; [glob, fs.existsSync('no')]", "[ true, false ]"),
            ],
        );
        scripts.fail(
            repl.clone(),
            &[("const kept = 1; setTimeout(() => console.log('stale')); const lost = null.x", "TypeError")],
        );
        assert_eq!(scripts.run("const more = 2; process.exit(9)", repl.clone())["exit_code"], 9);
        scripts.print(repl, &[("const lost = kept + more; lost", "3")]);
    }
}

#[test]
fn each_run_has_its_own_input() {
    let mut scripts = Scripts::new();
    for input in ["one", "two"] {
        let code = "require('fs').readFileSync(0) + process.argv[2]";
        scripts.print(json!({ "repl": "r", "stdin": input, "args": [input] }), &[(code, &input.repeat(2))]);
    }
}

#[test]
fn earlier_functions_see_what_later_scripts_declare() {
    let (mut scripts, repl) = (Scripts::new(), json!({ "repl": "r" }));
    let first =
        "let n = 0; const bump = () => ++n, call = () => helper() + data; function helper() { return 1 }
        for (var i = 0; i < 2; i++); const data = JSON.parse('{')";
    scripts.fail(repl.clone(), &[(first, "SyntaxError"), ("const glob = glob('*')", "not initialized")]);
    scripts.print(
        repl,
        &[
            ("let n = 10, fresh = 1; bump(); [n, fresh, i]", "[ 11, 1, 2 ]"),
            ("const { data } = { data: 20 }\nfunction helper() { return 2 } call()", "22"),
            ("for (var i of [7]); helper = () => 3; [call(), fresh]", "[ 23, 1 ]"),
            ("'use strict'; const data = 30; [call(), i, glob('*.md')]", "[ 33, 7, [ 'README.md' ] ]"),
        ],
    );
}

#[test]
fn what_a_script_left_pending_never_runs() {
    let (mut scripts, repl) = (Scripts::new(), json!({ "repl": "r" }));
    let code = "let ran = 0; Promise.resolve().then(() => ran++).catch(() => ran++);
        (async () => { try { await 0; ran++ } finally { ran++ } })(); queueMicrotask(() => ran++); process.exit(3)";
    assert_eq!(scripts.run(code, repl.clone())["exit_code"], 3);
    scripts.print(repl, &[("await 0; ran", "0")]);
}
