//! The saved index, through the commands that make it and use it.

use std::path::PathBuf;
use std::process::Command;

use serde_json::json;
use transom_tests::{Host, Tree};

use crate::{command, finish, on_terminal};

/// The tree is in `root`, and has a `cache` of its own.
fn with_cache(tree: &Tree, args: &str) -> Command {
    let mut command = command(tree, &format!("{args} --root root"));
    command.env("TRANSOM_CACHE_DIR", tree.join("cache"));
    command
}

fn saved(tree: &Tree) -> Vec<PathBuf> {
    std::fs::read_dir(tree.join("cache")).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

fn serve_until_ready(tree: &Tree, args: &str) {
    std::thread::sleep(std::time::Duration::from_millis(60));
    let mut host = Host::spawn(&mut with_cache(tree, args));
    while host.ask(&json!({ "op": "status" }))[1]["index"] == "building" {}
}

#[test]
fn index_saves_what_a_later_grep_uses() {
    let tree = Tree::new(json!({ "root/a": "kiwi", "root/b": "plum", "root/.env": "kiwi" }));
    let run = |args| finish(&mut with_cache(&tree, args), b"");
    let scanned = run("grep kiwi").printed();
    assert!(saved(&tree).is_empty(), "one query saves nothing");
    let made = run("index");
    assert!(
        made.stdout.starts_with("indexed 2 of 2 files, and saved ") && made.stderr.is_empty(),
        "{made:?}"
    );

    // A use renews an entry's time, which shows whether it was read.
    let file = std::fs::File::open(&saved(&tree)[0]).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    let was_read = || file.metadata().unwrap().modified().unwrap() != std::time::UNIX_EPOCH;
    assert_eq!(run("grep kiwi --no-index").printed(), scanned);
    serve_until_ready(&tree, "call --no-index");
    assert!(!was_read());
    assert_eq!(run("grep kiwi").printed(), scanned);
    assert!(was_read());
}

#[test]
fn a_server_has_saved_its_index_once_it_is_ready() {
    let tree = Tree::new(json!({ "root/a": "kiwi" }));
    serve_until_ready(&tree, "call --no-index");
    assert!(saved(&tree).is_empty());
    serve_until_ready(&tree, "call");
    assert_eq!(saved(&tree).len(), 1);
}

#[test]
fn index_shows_its_progress_on_a_terminal_and_says_why_it_fails() {
    let tree = Tree::new(json!({ "root/a": "kiwi", "small.toml": "[limits]\ncache_size = '1KiB'" }));
    let shown = on_terminal(with_cache(&tree, "index"));
    assert!(shown.contains("Indexing") && shown.contains("indexed 1 of 1 files"), "{shown}");
    finish(&mut with_cache(&tree, "index --config small.toml"), b"").failed(2, "`cache_size` is 1024");
}
