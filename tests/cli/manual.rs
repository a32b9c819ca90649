//! The examples in the README, `docs/cli.md` and `docs/reference.md`.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::json;
use transom_tests::manual::{Page, fenced, shell};
use transom_tests::{Tree, example, project_dir};

/// The kinds of block that each page's tests take from it.
const TESTED: [(&str, &[&str]); 12] = [
    ("README.md", &["console", "sh"]),
    ("docs/cli.md", &["console", "toml"]),
    ("docs/documents.md", &["console", "rust", "toml"]),
    ("docs/embedding.md", &["rust"]),
    ("docs/frameworks.md", &["python"]),
    ("docs/guests.md", &["console", "python", "rust", "toml", "wit"]),
    ("docs/javascript.md", &["console"]),
    ("docs/mcp.md", &["json", "sh", "toml"]),
    ("docs/node.md", &["js"]),
    ("docs/python.md", &["python"]),
    ("docs/reference.md", &["toml"]),
    ("docs/scripts.md", &["console"]),
];

#[test]
fn no_page_has_an_example_of_a_kind_that_no_test_runs() {
    let docs = std::fs::read_dir(project_dir().join("docs")).unwrap();
    let docs = docs.map(|page| Path::new("docs").join(page.unwrap().file_name()));
    for page in docs.chain(["README.md", "CHANGELOG.md", "SECURITY.md"].map(Into::into)) {
        // A diagram and the benchmark's synopsis are no examples.
        let examples =
            fenced(&page).into_iter().filter(|(kind, text)| kind != "text" && !text.contains("PART TREE"));
        let kinds: BTreeSet<_> = examples.map(|(kind, _)| kind).collect();
        let tested = TESTED.iter().find(|(name, _)| page == Path::new(name)).map_or(&[][..], |row| row.1);
        assert_eq!(Vec::from_iter(kinds), tested, "{page:?}");
    }
}

#[test]
fn the_examples_print_what_the_manual_shows() {
    let page = Page("docs/cli.md");
    let [configuration] = page.blocks("toml");
    let tree = Tree::new(json!({
        ".env": "KEY=1\n", "README.md": "# Demo\n", "src/app.py": "def main():\n    pass  # TODO\n", "src/util.py": "",
        "operator.toml": configuration,
    }));
    page.replay(tree.path(), "");

    tree.write(&json!({ "a.csv": "kiwi", "dist/a": "kiwi", "fixtures/a.pem": "kiwi" }));
    assert_eq!(
        shell(tree.path(), "transom grep -l kiwi --config operator.toml"),
        "fixtures/a.pem\n[Skipped 2 denied: .env, a.csv]\n[Skipped 1 ignored: dist]\n"
    );
}

#[test]
fn the_readmes_examples_work() {
    let (page, tree) =
        (Page("README.md"), Tree::new(json!({ "docs/a": "policy\npolicy\n", "tests/b": "policy\n" })));
    let scratch = Tree::new(json!({}));
    page.replay(scratch.path(), "export TMPDIR=$PWD");

    // What cargo would build has been built, in the tests' own profile.
    let run = |block: &str| {
        let line = &block[block.find("cargo run --release --").unwrap()..];
        let survey = "target/wasm32-wasip2/release/examples/survey.wasm";
        let line = line.replace("cargo run --release --", "transom");
        shell(tree.path(), &line.replace(survey, example("survey").to_str().unwrap()))
    };
    let [first, tests, guest] = page.blocks("sh");
    assert_eq!(run(&first), "[('docs', 2), ('tests', 1)]\n");
    assert!(run(&guest).starts_with("docs 2\n# "));
    // The command that runs this test cannot be run by it.
    let ci = std::fs::read_to_string(project_dir().join(".ci/run")).unwrap();
    assert!(ci.lines().any(|line| line == tests.trim()));
}

#[test]
fn the_references_policy_file_works() {
    let [policy] = Page("docs/reference.md").blocks("toml");
    let tree = Tree::new(json!({
        "transom.toml": policy, "customers/a": "", "a.sqlite": "", "fixtures/real/a": "", "a.min.js": "", "dist/b": "",
        ".gitignore": "dist\n",
    }));
    assert_eq!(
        shell(tree.path(), "transom glob '*'"),
        ".gitignore\ndist/b\n[Skipped 1 denied: fixtures/real]\n[Skipped 1 ignored: a.min.js]\n"
    );
}
