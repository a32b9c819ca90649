//! How a script runs and ends.

use serde_json::json;

use crate::Scripts;

#[test]
fn only_a_final_bare_expression_is_printed() {
    Scripts::new().print(
        json!({}),
        &[
            ("const x = await Promise.resolve(2); x * 3 // six", "6"),
            ("async function main() { return 'done' }\nmain();", "done"),
            ("const a = []; for (const x of [1]) a.push(x)", ""),
            ("let x; x = 5", ""),
            ("process.stdout.write('a')", "a"),
            ("setTimeout(() => console.log('late'), 1)", "late"),
            ("#!/usr/bin/env node\r\nconst s = `\nimport x from 'y'`;\r\ns.length", "18"),
        ],
    );
}

#[test]
fn promises_and_timers_run_in_order() {
    let code = "setTimeout(() => console.log(4), 20); clearTimeout(setTimeout(() => console.log(0), 1e6));
        setTimeout(() => console.log(3)); Promise.reject(2).catch(console.log); console.log(1)";
    // Of two timers, the one that was set first and for no longer fires first.
    let many = "const delay = (i) => i * 7 % 11, fired = [];
        for (let i = 0; i < 500; i++) setTimeout(() => fired.push(i), delay(i));
        await new Promise((done) => setTimeout(done, 11));
        [fired.length, fired.some((i, at) => fired.slice(at).some((j) => j < i && delay(j) <= delay(i)))]";
    Scripts::new().print(json!({}), &[(code, "1\n2\n3\n4"), (many, "[ 500, false ]")]);
}

#[test]
fn a_trace_holds_the_scripts_lines_and_none_of_ours() {
    let mut scripts = Scripts::new();
    let code = "import {\n read } from 'transom';\nfunction f() {\n  read('gone');\n}\nf();";
    let ran = scripts.run(code, json!({}));
    let stderr = ran["stderr"].as_str().unwrap();
    let calls: Vec<_> = stderr.lines().filter_map(|line| line.strip_prefix("    at ")).collect();
    assert!(stderr.starts_with("<script>:4\n  read('gone');\nError: \"gone\" was not found"), "{stderr}");
    assert!(
        calls.len() == 2 && calls[0].starts_with("f (<script>:4:") && calls[1].starts_with("<script>:6:")
    );
    scripts.fail(
        json!({}),
        &[
            ("1;\nlet a b", "<script>:2\n  let a b\nSyntaxError"),
            ("import fs from 'fs';\nlet a b", "<script>:2\n  let a b\nSyntaxError"),
            ("async function main() { null.x }\nvoid main()", "TypeError"),
            ("setTimeout(() => { throw new RangeError('late') })", "RangeError: late"),
            ("throw 'text'", "Uncaught 'text'"),
            ("void (async function f() { f() })()", "RangeError"),
        ],
    );
}

#[test]
fn deep_recursion_can_be_caught() {
    let mut scripts = Scripts::new();
    for deep in [
        "(function f() { f() })()",
        "(function f() { [1].map(f) })()",
        "(function f() { read('README.md'); f() })()",
        "(function* g() { yield* g() })().next()",
        "({ get x() { return this.x } }).x",
        "JSON.parse('['.repeat(1e6))",
    ] {
        let code = format!("try {{ {deep} }} catch (e) {{ console.log(/stack/.test(e.message)) }}");
        scripts.print(json!({}), &[(&code, "true")]);
    }
}

#[test]
fn exit_ends_the_script_at_once() {
    let mut scripts = Scripts::new();
    for (code, status) in [
        ("for (;;) try { process.exit(3) } catch { console.log('caught') }", 3),
        ("(async () => { await 0; try { process.exit(4) } finally { console.log('on') } })()", 4),
        ("new Promise(() => process.exit(5)); console.log('on')", 5),
        ("setInterval(() => process.exit(), 1)", 0),
        ("process.exitCode = 6", 6),
        ("process.on('exit', () => process.exit(7))", 7),
        ("await new Promise(() => {})", 13),
    ] {
        let ran = scripts.run(code, json!({}));
        assert!(ran["exit_code"] == status && ran["stdout"] == "", "{code}: {ran}");
    }
}

#[test]
fn output_before_a_timeout_is_kept() {
    let mut scripts = Scripts::new();
    for stall in ["for (;;);", "setTimeout(() => {}, 1e6)"] {
        let ran =
            scripts.run(&format!("process.stdout.write('so far'); {stall}"), json!({ "timeout_ms": 500 }));
        assert!(ran["outcome"] == "timed-out" && ran["stdout"] == "so far", "{ran}");
    }
}

#[test]
fn each_run_is_fresh() {
    let mut scripts = Scripts::new();
    let [first, second] = [(); 2].map(|()| scripts.run("globalThis.x = 1; Math.random()", json!({})));
    assert_ne!(first["stdout"], second["stdout"]);
    scripts.print(json!({}), &[("typeof x", "undefined")]);
}

#[test]
fn a_scripts_names_are_its_own() {
    let code = "function escape() {} const Map = 1, require = 2, process = 3; console.log('é', read('README.md').length)";
    Scripts::new().print(json!({}), &[(code, "é 19")]);
}

#[test]
fn types_are_stripped_and_lines_keep_their_numbers() {
    let (mut scripts, typescript) = (Scripts::new(), json!({ "language": "typescript" }));
    scripts.print(
        typescript.clone(),
        &[
            (
                "import { glob, type Match } from 'transom'; enum E { A = 2 }
          class P<T> { constructor(private x: T) {} }
          const n: number = await (glob('*.ts').length as number); [n satisfies number, E.A, new P(1)]",
                "[ 1, 2, P { x: 1 } ]",
            ),
            ("import { c } from './src/c'; c", "3"),
        ],
    );
    scripts.fail(
        typescript,
        &[
            ("namespace N { console.log(1) }", "a namespace is not supported"),
            (
                "interface I {\n  a: 1\n}\nconst i: I = null!; i.a",
                "<script>:4\n  const i: I = null!; i.a\nTypeError",
            ),
            ("1;\nlet a: = 1", "<script>:2\n  let a: = 1\nSyntaxError"),
        ],
    );
}

#[test]
fn a_script_may_return() {
    Scripts::new().print(
        json!({}),
        &[
            ("return 1 + 1", "2"),
            ("for (const path of glob('*.md')) if (path) return await path; 'none'", "README.md"),
            ("console.log('a'); return; console.log('b')", "a"),
            ("'a lone string'", "a lone string"),
            ("export const a=1;a", "1"),
        ],
    );
}

#[test]
fn top_level_declarations_keep_their_rules() {
    Scripts::new().fail(
        json!({}),
        &[
            ("const a = 1; a = 2", "'a' is read-only"),
            ("const a = 1; (() => ({ a } = {}))()", "'a' is read-only"),
            ("f(); const a = 1; function f() { return a }", "a is not initialized"),
            ("let a = 1; let a = 2;", "SyntaxError"),
            ("'use strict'; undeclared = 1", "undeclared is not defined"),
        ],
    );
}

#[test]
fn a_trace_has_the_columns_that_were_written() {
    let code = "import fs from 'fs'; const a = 1; missing(a)";
    let place = format!("at <script>:1:{}\n", code.find("missing").unwrap() + 1);
    Scripts::new().fail(json!({}), &[(code, &place)]);
}

#[test]
fn a_locale_option_is_obeyed_or_refused() {
    let mut scripts = Scripts::new();
    scripts.print(
        json!({}),
        &[
            (
                "console.log((-1234567.8916).toLocaleString(), (1000n).toLocaleString('en-US'))",
                "-1,234,567.892 1,000",
            ),
            ("console.log((5).toLocaleString(undefined, { minimumFractionDigits: 2 }))", "5.00"),
            (
                "console.log(new Date(47e6).toLocaleString('en-US', { timeZone: 'UTC' }))",
                "1/1/1970, 1:03:20 PM",
            ),
            (
                "console.log(...['a10', 'a9'].sort((a, b) => a.localeCompare(b, 'en', { numeric: true })))",
                "a9 a10",
            ),
            ("console.log('É'.localeCompare('e', undefined, { sensitivity: 'base' }))", "0"),
        ],
    );
    scripts.fail(
        json!({}),
        &[
            ("new Date(0).toLocaleString('en-US', { timeZone: 'Asia/Tokyo' })", "zoneinfo"),
            ("new Date(0).toLocaleDateString('de-DE')", "the locale \"de-DE\" is not supported"),
            ("(1).toLocaleString('en-US', { style: 'percent' })", "the option style is not supported"),
        ],
    );
}
