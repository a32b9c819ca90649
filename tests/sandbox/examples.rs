//! The examples of the Rust API.

use std::path::Path;
use std::process::Command;

use serde_json::json;
use transom_tests::manual::Page;
use transom_tests::{Tree, binary, cache_dir, example, guest, project_dir};

use crate::{SANDBOX, load};

fn output(name: &str, wasm: &Path, args: &[&str]) -> String {
    let tree = Tree::new(json!({ "ann/a.md": "TODO a", "bob/b.md": "TODO b", "private/c.md": "TODO c" }));
    let mut command = Command::new(binary().with_file_name(name));
    let output =
        command.env("TRANSOM_CACHE_DIR", cache_dir()).args([tree.path(), wasm]).args(args).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn tenants_see_their_own_files_and_can_be_cancelled() {
    let printed = output("example-tenants", &example("todos"), &["ann,bob"]);
    let (first, second) = printed.split_once("ann: Exited with 0\n").unwrap();
    assert!(
        first.contains("ann/a.md") && !first.contains("bob") && !printed.contains("private"),
        "{printed}"
    );
    assert!(second.contains("bob/b.md") && !second.contains("ann"), "{printed}");
    load(&SANDBOX, "hostile");
    let printed = output("example-tenants", &guest("hostile"), &["ann", "sleep", "600000"]);
    assert_eq!(printed, "trying\nann: Cancelled with 130\n");
}

#[test]
fn a_custom_world_mixes_the_imports_with_its_own() {
    let printed = output("example-custom-world", &example("reviewer"), &["TODO"]);
    assert_eq!(printed, "ann/a.md:1: TODO a\nbob/b.md:1: TODO b\n/:0: 2 visible\n");
}

fn text_of(path: &str) -> Option<String> {
    std::fs::read_to_string(project_dir().join(path)).ok()
}

#[test]
fn the_manual_quotes_only_examples_that_are_run() {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let sources = [
        "host/sandbox/examples/tenants",
        "host/sandbox/examples/custom_world",
        "guest-sdk/rust/examples/embargo",
        "tests/sandbox/embedder",
    ];
    let sources = squeezed(&sources.map(|path| text_of(&format!("{path}.rs")).unwrap()).concat());
    let quotes = Page("docs/embedding.md").all("rust");
    quotes.iter().for_each(|quote| assert!(sources.contains(&squeezed(quote)), "{quote}"));
}

#[test]
fn the_tests_behind_the_promises_exist() {
    let manual = text_of("docs/security.md").unwrap();
    let named: Vec<_> = manual.split('`').filter_map(|code| code.rsplit_once("::")).collect();
    assert!(!named.is_empty());
    for (module, test) in named {
        let areas = ["tests/sandbox", "tests/secrecy", "tests/mcp", "tests/cli", "host/fs/tests/queries"];
        let file = module.replace("::", "/");
        let paths =
            areas.iter().flat_map(|area| [format!("{area}/{file}.rs"), format!("{area}/{file}/mod.rs")]);
        let mut sources = paths.filter_map(|path| text_of(&path));
        assert!(sources.any(|source| source.contains(&format!("fn {test}()"))), "{module}::{test}");
    }
}
