//! Guests from other people's toolchains. `.ci/parts/guests.sh` installs those and runs these tests.

use std::process::Command;

use serde_json::json;
use transom::{Guest, Report, Run, Workspace};
use transom_tests::{Tree, project_dir};

use crate::SANDBOX;

/// Runs `script` in an empty directory, and loads the `todos.wasm` that it makes.
fn build(script: &str) -> Guest {
    let dir = Tree::new(json!({}));
    let mut shell = Command::new("sh");
    let output =
        shell.args(["-ec", script]).env("TRANSOM", project_dir()).current_dir(dir.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    SANDBOX.block_on(SANDBOX.load(std::fs::read(dir.join("todos.wasm")).unwrap())).unwrap()
}

fn run(guest: &Guest, tree: &Tree, run: Run) -> Report {
    let workspace = Workspace::builder(tree.path()).hide(["vault"]).open().unwrap();
    SANDBOX.block_on(guest.run(&workspace, run)).unwrap()
}

fn check_example(language: &str) {
    let guest = build(&format!("\"$TRANSOM/guest-sdk/{language}/build.sh\""));
    // There are enough files for many pages, and for Go to collect garbage between them.
    let names: Vec<_> = (0..5000).map(|number| format!("src/{number:0>200}")).collect();
    let tree = Tree::new(names.iter().map(|name| (name.clone(), json!("TODO\nTODO\n"))).collect());
    tree.write(&json!({ "vault/plan": "TODO" }));
    let report = run(&guest, &tree, Run::new());
    assert!(report.succeeded(), "{}", report.stderr_text());
    assert!(report.stdout_text().lines().eq(names.iter().map(|name| format!("2 {name}"))));
    let refused = run(&guest, &tree, Run::new().args(["("]));
    assert!(refused.exit_code == 2 && refused.stderr_text().contains("unclosed group"), "{refused:?}");
}

fn check_plain_program(guest: &Guest) {
    let tree = Tree::new(json!({ "a.txt": "visible", "vault/plan": "secret" }));
    let report = run(guest, &tree, Run::new().stdin("given"));
    assert_eq!(report.stdout_text(), "10000\na.txt\nvisible\nabsent\ngiven\n", "{}", report.stderr_text());
    assert_eq!(report.exit_code, 7);
}

#[test]
#[ignore = "needs wit-bindgen and zig"]
fn the_c_example_uses_the_typed_imports() {
    check_example("c");
}

#[test]
#[ignore = "needs wit-bindgen and Go"]
fn the_go_example_uses_the_typed_imports() {
    check_example("go");
}

#[test]
#[ignore = "needs zig"]
fn a_plain_c_program_runs() {
    let script = r#"zig cc -target wasm32-wasi -O2 -s -Wall -Wextra -Werror "$TRANSOM/tests/guests/plain/c/main.c" -o todos.wasm"#;
    check_plain_program(&build(script));
}

#[test]
#[ignore = "needs Go"]
fn a_plain_go_program_runs() {
    let script = r#"GOOS=wasip1 GOARCH=wasm go build -o todos.wasm "$TRANSOM/tests/guests/plain/go/main.go""#;
    check_plain_program(&build(script));
}
