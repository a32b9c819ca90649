//! The sandbox: what a guest may see and take, and what stops it.

mod compiler;
mod embedder;
mod examples;
mod extractors;
mod fairness;
mod features;
mod hostile;
mod modules;
mod policy;
mod preview1;
mod query_limits;
mod surroundings;
mod tenant;
mod toolchains;
mod wasi;

use std::sync::LazyLock;

use serde_json::json;
use transom::{Guest, Limits, Outcome, Report, Run, Sandbox, View, Workspace};
use transom_tests::{Tree, guest};

static SANDBOX: LazyLock<Sandbox> = LazyLock::new(|| limited(|_| {}));

/// A sandbox with other limits. Compiling is patient, since an unoptimised compiler is slow.
fn limited(change: impl FnOnce(&mut Limits)) -> Sandbox {
    transom_tests::sandbox().limits(limits(change)).build().unwrap()
}

fn limits(change: impl FnOnce(&mut Limits)) -> Limits {
    let mut limits = Limits::default();
    (limits.compile_time, limits.concurrency) = (limits.compile_time * 10, 16);
    change(&mut limits);
    limits
}

/// Compiles a test guest only once, however many sandboxes load it.
fn load(sandbox: &Sandbox, name: &str) -> Guest {
    let wasm = std::fs::read(guest(name)).unwrap();
    static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    sandbox.block_on(sandbox.load(wasm)).unwrap()
}

fn plain() -> (Tree, Workspace) {
    let tree = Tree::new(json!({ "plain.txt": "plain\n" }));
    let workspace = Workspace::open(tree.path()).unwrap();
    (tree, workspace)
}

/// The arguments of the guest `hostile`.
fn attempt(name: &str, amount: usize) -> Run {
    Run::new().args([name.to_string(), amount.to_string()])
}

/// The guest `files`, built for WASI 0.2 and for preview 1.
const FILES_GUESTS: [&str; 2] = ["files", "preview1/files"];

/// What the guest `files` answers to each command.
fn use_files(view: &View, commands: &[&str]) -> Vec<String> {
    use_files_as("files", view, commands)
}

fn use_files_as(name: &str, view: &View, commands: &[&str]) -> Vec<String> {
    let report =
        SANDBOX.block_on(load(&SANDBOX, name).run(view, Run::new().stdin(commands.join("\n")))).unwrap();
    assert!(report.succeeded(), "{}", report.stderr_text());
    report.stdout_text().lines().map(Into::into).collect()
}

/// The guest got as far as its attempt, and was stopped there for this reason.
#[track_caller]
fn assert_stopped(report: &Report, outcome: Outcome, why: &str) {
    assert_eq!((report.outcome, &*report.stdout_text()), (outcome, "trying\n"), "{}", report.stderr_text());
    assert!(report.notes[0].contains(why), "{:?}", report.notes);
}

/// What a guest that finished printed between its first line and its last.
#[track_caller]
fn said(report: &Report) -> String {
    assert!(report.succeeded(), "{}", report.stderr_text());
    report.stdout_text().strip_prefix("trying\n").unwrap().strip_suffix("done\n").unwrap().trim_end().into()
}
