//! The npm package: what a query costs over Rust's, just-bash's `grep`, and how long the event loop waits.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use transom::{Glob, Grep, Read, Request};
use transom_tests::{node, project_dir, target_dir};

use crate::peers::{output, workspace};
use crate::timing::{header, median_ms, row};

const JUST_BASH: &str = "just-bash@3.6.0";
const RARE_WORD: &str = "kmem_cache_alloc_bulk";

/// Builds the package around this profile's library, and installs the peer. Gives the peer's directory.
fn prepare() -> std::path::PathBuf {
    let library = format!("libtransom_node{}", std::env::consts::DLL_SUFFIX);
    let library = std::env::current_exe().unwrap().with_file_name(library);
    assert!(
        library.exists(),
        "build the package's library in this profile first: cargo build --release --workspace"
    );
    output(node().arg(project_dir().join("host/node/tools/build.mjs")).env("TRANSOM_NODE_LIBRARY", library));
    let peer = target_dir().join("tools").join(JUST_BASH);
    if !peer.exists() {
        output(
            Command::new("npm")
                .args(["install", "--silent", "--ignore-scripts", JUST_BASH, "--prefix"])
                .arg(&peer),
        );
    }
    peer
}

fn measure(tree: &Path, what: &str, given: Value) -> Vec<Vec<f64>> {
    let script = include_str!("node.mjs");
    let mut node = node();
    node.current_dir(project_dir().join("host/node")).args(["--input-type=module", "--eval", script, what]);
    serde_json::from_slice(&output(node.arg(tree).arg(given.to_string()))).unwrap()
}

pub(crate) fn run(tree: &Path) {
    let peer = prepare();
    let workspace = workspace(tree).index(true).open().unwrap();
    workspace.wait_for_index();
    let queries = [
        ("read", "README", Request::Read(Read::new("README"))),
        ("glob", "Makefile.lib", Request::Glob(Glob::new("Makefile.lib"))),
        ("grep", "no_such_word_anywhere", Request::Grep(Grep::new("no_such_word_anywhere"))),
        ("grep", RARE_WORD, Request::Grep(Grep::new(RARE_WORD))),
    ];
    let in_node =
        measure(tree, "queries", queries.iter().map(|(op, subject, _)| json!([op, subject])).collect());
    header(&["Warm query, ms", "rows", "Rust", "Node", "Node, more"]);
    for ((op, subject, request), figures) in queries.iter().zip(in_node) {
        let rust = median_ms(|| workspace.answer(request).unwrap());
        row(&format!("{op} `{subject}`"), &[figures[0], rust, figures[1], (figures[1] - rust).max(0.0)]);
    }
    drop(workspace);

    header(&["100 runs at once, ms", "all done", "event loop's median wait", "99th percentile", "longest"]);
    let scripts = [
        ("no runs, for the floor", "", ""),
        ("Python, `1 + 1`", "python", "1 + 1"),
        ("Python, a search", "python", "len(grep('kmem_cache_alloc_bulk'))"),
        ("Python, a loop", "python", "sum(n * n for n in range(200_000))"),
        ("JavaScript, ten calls of a function", "javascript", "for (let n = 0; n < 10; n++) echo(n)"),
        ("Python, `1 + 1`, audited", "audited", "1 + 1"),
    ];
    let waits = measure(tree, "runs", scripts.iter().map(|(_, kind, code)| json!([kind, code])).collect());
    scripts.iter().zip(waits).for_each(|((label, ..), figures)| row(label, &figures));

    header(&["`grep -rn`, ms", "rows", "transom", "just-bash's rows", "just-bash", "times as fast"]);
    let figures = &measure(tree, "just-bash", json!([peer, RARE_WORD]))[0];
    row(&format!("`{RARE_WORD}`"), &[&figures[..], &[figures[3] / figures[1]]].concat());
}
