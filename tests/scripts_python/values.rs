//! Inputs, the embedder's functions and the value, as Python has them.

use serde_json::{Value, json};
use transom::{FunctionError, Functions, Json, Run};

use crate::{Project, printed};

#[test]
fn the_last_expression_is_the_value_if_it_has_a_json_form() {
    let project = Project::new();
    let value = |source| {
        let report = project.run(source);
        assert!(report.succeeded() && !report.output_truncated, "{source}: {}", report.stderr_text());
        report.value.map(|value| value.to_string())
    };
    for (source, expected) in [
        ("None", "null"),
        ("{1: (2**70, 0.5), None: 'é'};", r#"{"1":[1180591620717411303424,0.5],"null":"é"}"#),
        (
            "import pathlib; [pathlib.Path('a/b'), *grep('main', output_mode='count')]",
            r#"["a/b",{"path":"src/app.py","count":1}]"#,
        ),
        ("ls('src')[0]", r#"{"path":"src/lib","kind":"dir"}"#),
    ] {
        assert_eq!(value(source).as_deref(), Some(expected));
    }
    for source in [
        "x = 1",
        "{1}",
        "b''",
        "[float('nan')]",
        "{1: 1, '1': 2}",
        "a = []; a.append(a); a",
        r"'\ud800'",
        "print",
    ] {
        assert_eq!(value(source), None, "{source}");
    }
    let doubled = project.run_with(Run::new().output(9999), "a = []\nfor _ in range(80): a = [a, a]\na;");
    assert!(doubled.succeeded() && doubled.output_truncated && doubled.value.is_none());
}

fn functions() -> Functions {
    Functions::new().with("echo", |call| Ok(Json::of(&(call.arguments, call.keywords)).unwrap())).with(
        "fail",
        |call| {
            let (classes,) = call.parse().unwrap();
            Err(FunctionError { classes, message: "no such id".into() })
        },
    )
}

#[test]
fn inputs_and_functions_are_variables_and_only_inputs_outlast_their_run() {
    let (project, repl) = (Project::new(), || Run::new().repl("values"));
    let first = repl().input("word", json!("\"); x(\"")).functions(functions());
    let report = project.run_with(first, "kept = echo; echo(word, n=[1]);");
    assert_eq!(report.value.unwrap().parse::<Value>().unwrap(), json!([["\"); x(\""], { "n": [1] }]));
    assert_eq!(printed(project.run_with(repl(), "len(word), 'echo' in globals()")), "(7, False)");
    assert!(project.run_with(repl(), "kept()").stderr_text().contains("NameError"));
}

#[test]
fn a_functions_exception_is_the_scripts_own() {
    let project = Project::new();
    for (call, caught_as, expected) in [
        ("fail(['KeyError', 'LookupError'])", "KeyError", "KeyError no such id"),
        ("fail(['Gone', 'ValueError'])", "ValueError", "Gone no such id"),
        ("fail(['UnicodeDecodeError'])", "UnicodeDecodeError", "UnicodeDecodeError no such id"),
        ("fail(['SyntaxError'])", "SyntaxError", "SyntaxError no such id"),
        ("fail(['TimeoutError'])", "OSError", "TimeoutError no such id"),
        ("fail(['SystemExit'])", "RuntimeError", "SystemExit no such id"),
        ("echo({1})", "TypeError", "TypeError echo() takes only JSON values: set has no JSON form"),
    ] {
        let source = format!("try: {call}\nexcept {caught_as} as error: print(type(error).__name__, error)");
        assert_eq!(printed(project.run_with(Run::new().functions(functions()), &source)), expected);
    }
}
