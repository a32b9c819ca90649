//! The examples in the README, `docs/cli.md` and `docs/reference.md`.

use std::path::Path;
use std::process::Command;

use serde_json::json;
use transom_tests::{Tree, binary, cache_dir, example, project_dir};

use crate::Ran;

/// The fenced blocks of one kind in a page.
fn blocks(page: &str, kind: &str) -> Vec<String> {
    let text = std::fs::read_to_string(project_dir().join(page)).unwrap();
    text.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| Some(block.strip_prefix(kind)?.strip_prefix('\n')?.into()))
        .collect()
}

fn shell(dir: &Path, line: &str) -> String {
    let mut shell = Command::new("bash");
    shell.arg("-c").arg(format!("transom() {{ \"$0\" \"$@\"; }}; {line}")).arg(binary());
    Ran::from(shell.env("TRANSOM_CACHE_DIR", cache_dir()).current_dir(dir).output().unwrap()).printed()
}

fn check_console(page: &str, tree: &Tree, least: usize) {
    let blocks = blocks(page, "console");
    let examples: Vec<_> = blocks.iter().flat_map(|block| block.split("$ ").skip(1)).collect();
    assert!(examples.len() >= least);
    for (line, want) in examples.iter().map(|example| example.split_once('\n').unwrap()) {
        assert_eq!(shell(tree.path(), line), want, "{line}");
    }
}

#[test]
fn the_examples_print_what_the_manual_shows() {
    let tree = Tree::new(json!({
        ".env": "KEY=1\n", "README.md": "# Demo\n", "src/app.py": "def main():\n    pass  # TODO\n", "src/util.py": "",
        "operator.toml": blocks("docs/cli.md", "toml")[0],
    }));
    check_console("docs/cli.md", &tree, 6);
}

#[test]
fn the_readmes_examples_work() {
    let tree = Tree::new(
        json!({ ".env": "password=1\n", "notes.txt": "password is in the vault\n", "vault/key.txt": "password: hunter2\n" }),
    );
    check_console("README.md", &tree, 2);

    let tree = Tree::new(json!({ "docs/a": "policy\npolicy\n", "tests/b": "policy\n" }));
    let built = |block: &String| {
        let run = &block[block.find("cargo run --release --")?..];
        let survey = "target/wasm32-wasip2/release/examples/survey.wasm";
        Some(run.replace("cargo run --release --", "transom").replace(survey, example("survey").to_str()?))
    };
    let printed: Vec<_> =
        blocks("README.md", "sh").iter().filter_map(built).map(|line| shell(tree.path(), &line)).collect();
    assert_eq!(printed[0], "[('docs', 2), ('tests', 1)]\n");
    assert!(printed[1].starts_with("docs 2\n# "), "{}", printed[1]);
}

#[test]
fn the_references_policy_file_works() {
    let policy = &blocks("docs/reference.md", "toml")[0];
    let files = json!({ "transom.toml": policy, "customers/a": "", "a.min.js": "", "dist/b": "", ".gitignore": "dist\n" });
    assert_eq!(
        shell(Tree::new(files).path(), "transom glob '*'"),
        ".gitignore\ndist/b\n[Skipped 1 ignored: a.min.js]\n"
    );
}
