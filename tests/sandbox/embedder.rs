//! Inputs, the embedder's functions and the value.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier, Mutex};
use std::time::Duration;

use serde_json::json;
use transom::Language::{self, JavaScript, Python, TypeScript};
use transom::{Call, FunctionError, Functions, Json, Outcome, Report, Run, Sandbox, Stream, Workspace};
use transom_tests::Tree;

use crate::{SANDBOX, limited, plain};

const LANGUAGES: [Language; 3] = [Python, JavaScript, TypeScript];

fn script_in(sandbox: &Sandbox, language: Language, source: &str, run: Run) -> Report {
    sandbox.block_on(sandbox.script(&plain().1, language, source, run)).unwrap()
}

fn script(language: Language, source: &str, run: Run) -> Report {
    script_in(&SANDBOX, language, source, run)
}

#[track_caller]
fn value(report: Report) -> Option<String> {
    assert!(report.succeeded(), "{}", report.stderr_text());
    report.value.map(Into::into)
}

#[track_caller]
fn assert_failed(report: &Report, why: &str) {
    assert!(report.exit_code == 1 && report.stderr_text().contains(why), "{}", report.stderr_text());
}

fn echo() -> Functions {
    Functions::new().with("echo", |call: Call| Ok(call.arguments))
}

/// A Python script that says which exception a call raised.
fn catching(call: &str) -> String {
    format!("try:\n {call}\nexcept Exception as e:\n r = [type(e).__name__, str(e)]\nr")
}

#[tokio::test]
async fn the_manuals_example_works() -> Result<(), Box<dyn std::error::Error>> {
    let (sandbox, (_tree, workspace)) = (&*SANDBOX, plain());
    let functions = Functions::new().with("price", |call: Call| match call.parse::<(String,)>()? {
        (item,) if item == "kiwi" => Ok(Json::of(&3)?),
        (item,) => Err(FunctionError::new("KeyError", item)),
    });
    let run = Run::new().input("count", json!(2)).functions(functions);
    let report = sandbox.script(&workspace, Python, "count * price('kiwi')", run).await?;
    assert_eq!(report.value.unwrap().parse::<u32>()?, 6);
    Ok(())
}

#[test]
fn a_rule_that_a_function_adds_holds_for_the_next_call() {
    // An interruption would also make the host look again, so each case is tried many times.
    let source = "
import os
def fails(read):
    try: return not read()
    except OSError: return True
seen = set()
for _ in range(50):
    hide([]); names = os.listdir('d'); known = os.path.isdir('d/e'); hide(['e'])
    seen.add(('stat', names == ['e', 'f'] and known and not os.path.isdir('d/e')))
    hide([]); os.listdir('d'); listing = os.scandir('d'); hide(['e'])
    seen.add(('list', [entry.name for entry in listing] == ['f']))
    hide([]); file = open('d/f', 'rb', buffering=0); hide(['f'])
    seen.add(('read', fails(file.read)))
sorted(seen)";
    let tree = Tree::new(json!({ "d/e/a": "", "d/f": "text" }));
    let (workspace, policy) = (Workspace::open(tree.path()).unwrap(), tree.join("transom.toml"));
    let functions = Functions::new().with("hide", move |call: Call| {
        let (rules,) = call.parse::<(Vec<String>,)>()?;
        std::fs::write(&policy, format!("hide = {rules:?}")).unwrap();
        Ok(call.arguments)
    });
    let report =
        SANDBOX.block_on(SANDBOX.script(&workspace, Python, source, Run::new().functions(functions)));
    assert_eq!(value(report.unwrap()).unwrap(), r#"[["list",true],["read",true],["stat",true]]"#);
}

#[test]
fn a_value_crosses_every_way_exactly() {
    let text = r#"[{"__proto__":-123456789012345678901234567890,"é\u0000":[null,true,1.5,"\"); x(\"\n"]}]"#;
    for language in LANGUAGES {
        let run = Run::new().input("données", text.parse::<Json>().unwrap()).functions(echo());
        assert_eq!(value(script(language, "echo(données)[0]", run)).unwrap(), text);
    }
}

#[test]
fn what_has_no_json_form_is_absent_and_is_still_printed() {
    for (language, sources) in [
        (Python, &["{1}", "[b'x']", "float('nan')", "a = []; a.append(a); a", "{1: 1, '1': 2}", "print"][..]),
        (JavaScript, &["new Set([1])", "[NaN]", "a = []; a.push(a); a", "({ f() {} })", "[new Error()]"]),
    ] {
        for source in sources {
            let report = script(language, source, Run::new());
            assert!(!report.stdout.is_empty() && report.stderr_text().is_empty(), "{source}");
            assert_eq!(value(report), None, "{source}");
        }
    }
}

#[test]
fn null_is_a_value_and_a_statement_or_a_declined_value_gives_none() {
    for (language, null, statement) in [(Python, "None", "x = 1"), (JavaScript, "null", "let x = 1")] {
        assert_eq!(value(script(language, null, Run::new())).unwrap(), "null");
        assert_eq!(value(script(language, statement, Run::new())), None);
        assert_eq!(value(script(language, "1", Run::new().value(false))), None);
    }
    assert_eq!(script(JavaScript, "process.exitCode = 3; 1", Run::new()).value, None);
}

#[test]
fn rows_are_objects() {
    for language in LANGUAGES {
        let rows = script(language, "[grep('plain')[0], ls()[0]]", Run::new()).value.unwrap();
        let want =
            json!([{ "path": "plain.txt", "line": 1, "text": "plain" }, { "kind": "file", "size": 6 }]);
        assert!(transom_tests::fits(&want, &rows.parse().unwrap()), "{rows}");
    }
}

#[test]
fn a_value_past_the_output_limit_is_dropped_and_reported() {
    for language in LANGUAGES {
        // It prints within the limit, and its JSON spends six bytes on each character.
        let run = |count| Run::new().input("text", json!("\u{1}".repeat(count))).output(602);
        assert_eq!(value(script(language, "text", run(100))).unwrap().len(), 602);
        let report = script(language, "text", run(101));
        assert!(report.output_truncated && report.notes[0].contains("limit of 602 bytes"), "{report:?}");
        assert_eq!(value(report), None);
    }
}

#[test]
fn a_name_that_a_script_cannot_use_is_refused() {
    let refusal = |language, run| {
        SANDBOX.block_on(SANDBOX.script(&plain().1, language, "1", run)).unwrap_err().to_string()
    };
    for (language, name, cause) in [
        (Python, "a b", "not an identifier"),
        (Python, "", "not an identifier"),
        (Python, "$a", "not an identifier"),
        (Python, "lambda", "a keyword in Python"),
        (JavaScript, "1a", "not an identifier"),
        (TypeScript, "let", "a keyword in TypeScript"),
        (JavaScript, "undefined", "reserved"),
    ] {
        assert!(refusal(language, Run::new().input(name, json!(1))).contains(cause), "{name}");
    }
    assert!(refusal(Python, Run::new().input("echo", json!(1)).functions(echo())).contains("an input too"));
}

#[test]
fn a_repl_keeps_inputs_and_never_functions() {
    let (_tree, workspace) = plain();
    for language in LANGUAGES {
        let step = |source, run: Run| {
            SANDBOX.block_on(SANDBOX.script(&workspace, language, source, run.repl("r"))).unwrap()
        };
        let first = Run::new().input("n", json!(1)).functions(echo());
        assert_eq!(value(step("kept = echo; m = 0; kept(n)", first)).unwrap(), "[1]");
        assert_eq!(value(step("n + m", Run::new().input("m", json!(2)))).unwrap(), "3");
        assert_failed(&step("echo()", Run::new()), "not defined");
        assert_failed(&step("kept()", Run::new()), "this run has no function \"echo\"");
        assert!(SANDBOX.end_repl(&workspace, "r"));
        assert_failed(&step("n", Run::new()), "not defined");
        SANDBOX.end_repls(&workspace);
    }
}

#[test]
fn a_failure_crosses_as_the_scripts_own_exception() {
    let run = || {
        let functions = Functions::new()
            .with("find", |_| Err(FunctionError::new("RangeError", "no such row")))
            .with("typed", |call: Call| Ok(Json::of(&call.parse::<(u8,)>()?.0)?))
            .with("panics", |_| panic!("a host's secret"))
            .with_async("panics_later", |_| async { panic!("a host's secret") });
        Run::new().functions(functions)
    };
    let caught = |call| value(script(Python, &catching(call), run())).unwrap();
    assert_eq!(caught("find()"), r#"["RangeError","no such row"]"#);
    assert!(caught("typed('x')").starts_with(r#"["TypeError","invalid type"#));
    assert!(caught("typed({1})").contains("takes only JSON values"));
    assert!(["panics()", "panics_later()"].iter().all(|call| caught(call).contains("the host failed")));
    let source = "let r; try { find() } catch (e) { r = [e instanceof RangeError, e.message] } r";
    assert_eq!(value(script(JavaScript, source, run())).unwrap(), r#"[true,"no such row"]"#);
}

#[test]
fn calls_are_budgeted_in_number_and_bytes() {
    let sandbox = limited(|limits| (limits.function_calls, limits.function_bytes) = (3, 100));
    for (source, cause, want) in [
        ("while True: echo()", "limit of 3 calls", &[("ok", true); 3][..]),
        ("echo('x' * 100)", "limit of 100 bytes", &[]),
    ] {
        let events = Arc::new(Mutex::new(Vec::new()));
        let noted = events.clone();
        let run = Run::new().on_call(move |call| noted.lock().unwrap().push((call.outcome, call.was_made)));
        assert_failed(&script_in(&sandbox, Python, source, run.functions(echo())), cause);
        assert_eq!(*events.lock().unwrap(), [want, &[("limit-exceeded", false)]].concat());
    }
    let report = script_in(&sandbox, Python, "echo('x' * 60)", Run::new().functions(echo()));
    assert_failed(&report, "limit of 100 bytes");
}

#[test]
fn the_deadline_ends_a_run_whose_function_hangs_and_frees_its_slot() {
    let sandbox = limited(|limits| limits.concurrency = 1);
    let (release, calls) = (Arc::new(Barrier::new(2)), Arc::new(AtomicUsize::new(0)));
    let (held, counted) = (release.clone(), calls.clone());
    let functions = Functions::new()
        .with("blocks", move |_| Ok(Json::of(&held.wait().is_leader())?))
        .with_async("waits", move |_| {
            counted.fetch_add(1, SeqCst);
            std::future::pending()
        });
    for name in ["blocks", "waits"] {
        let run = Run::new().functions(functions.clone()).timeout(Duration::from_secs(2));
        let report = script_in(&sandbox, Python, &format!("print('calling'); {name}()"), run);
        assert_eq!((report.outcome, &*report.stdout_text()), (Outcome::TimedOut, "calling\n"));
    }
    assert_eq!(calls.load(SeqCst), 1);
    release.wait();
}

#[tokio::test]
async fn functions_may_use_the_sandbox_from_an_async_caller() {
    let (_tree, workspace) = plain();
    let (blocking_view, async_view) = (workspace.view(), workspace.view());
    let functions = Functions::new()
        .with("blocking", move |_| {
            Ok(SANDBOX.block_on(SANDBOX.script(&blocking_view, Python, "1", Run::new()))?.value.unwrap())
        })
        .with_async("awaiting", move |_| {
            let view = async_view.clone();
            async move { Ok(SANDBOX.script(&view, JavaScript, "2", Run::new()).await?.value.unwrap()) }
        });
    let run = Run::new().functions(functions).timeout(Duration::MAX);
    SANDBOX.prepare(JavaScript).await.unwrap();
    let report = SANDBOX.script(&workspace, Python, "[blocking(), awaiting()]", run).await.unwrap();
    assert_eq!(value(report).unwrap(), "[1,2]");
}

#[test]
fn an_observer_sees_all_output_even_of_a_run_that_is_stopped() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let noted = seen.clone();
    let observe = move |stream, bytes: &[u8]| {
        assert_eq!(stream, Stream::Stdout);
        noted.lock().unwrap().extend_from_slice(bytes);
        Ok(())
    };
    let run = Run::new().on_output(observe).timeout(Duration::from_secs(2));
    let report = script(Python, "print('a')\nprint('b')\nwhile True: pass", run);
    assert_eq!((report.outcome, &*report.stdout_text()), (Outcome::TimedOut, "a\nb\n"));
    assert_eq!(*seen.lock().unwrap(), report.stdout);
}

#[test]
fn a_compiled_guest_has_the_same_three_and_its_json_is_checked() {
    let guest = SANDBOX.block_on(SANDBOX.load(std::fs::read(crate::guest("embedded")).unwrap())).unwrap();
    let run = |args: [&str; 2]| {
        let run = Run::new().args(args).input("a b", json!([1])).functions(echo());
        SANDBOX.block_on(guest.run(&plain().1, run)).unwrap()
    };
    assert_eq!(value(run(["input", "a b"])).unwrap(), "[1]");
    assert_eq!(value(run(["echo", "[1,\n2]"])).unwrap(), "[1,2]");
    assert_failed(&run(["echo", "{}"]), "must be a JSON array");
    assert_failed(&run(["echo", "[1] [2]"]), "trailing");
    assert_failed(&run(["other", "[]"]), "no function");
    for (text, cause) in [("[1", "EOF"), (&("[".repeat(101) + &"]".repeat(101)), "more than 100 deep")] {
        let report = run(["value", text]);
        assert!(report.notes[0].contains(cause), "{:?}", report.notes);
        assert_eq!(value(report), None);
    }
}
