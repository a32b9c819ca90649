//! Entries are swapped while queries run. Any answer will do that holds no secret.

use std::fmt::Debug;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use serde_json::{Value, json};
use transom::{Kind, Verdict, View, Workspace};
use transom_tests::{Tree, rounds};

use crate::{Mode, ask_directly, ask_through_imports, ask_through_preview1, ask_through_wasi};

/// The size of each secret file, which is a secret too.
const SIZE: usize = 7771;

/// Each entry under `root` is swapped with its namesake under `spare`.
const SWAPPED: [&str; 10] = ["dir", "deep/dir", "out", "file", "far", "link", "kind", "pipe", "key", "ai"];

fn tree() -> Tree {
    let secret = format!("{:<SIZE$}", "SECRET");
    let tree = Tree::new(json!({
        "root/vault/f": secret, "root/vault/sub/f": secret, "root/vault/SECRET": secret, "root/.env": secret,
        "outside/f": secret, "outside/sub/f": secret, "outside/SECRET": secret,
        "root/dir/f": "public", "root/dir/sub/f": "public", "spare/dir": { "link": "vault" },
        "root/deep/dir/f": "public", "root/deep/dir/sub/f": "public", "spare/deep/dir": { "link": "../vault" },
        "root/out/f": "public", "root/out/sub/f": "public", "spare/out": { "link": "../outside" },
        "root/file": "public", "spare/file": { "link": ".env" },
        "root/far": "public",
        "root/link": { "link": "dir" }, "spare/link": { "link": "vault" },
        "root/kind/f": "public", "spare/kind": secret,
        "root/key": "public", "spare/key": format!("{:<SIZE$}", "-----BEGIN PRIVATE KEY-----\nSECRET"),
        "root/ai/f": "public", "spare/ai/f": secret, "spare/ai/.aiignore": "f",
        "root/pipe": "public", "spare/pipe": { "fifo": true },
    }));
    tree.write(&json!({ "spare/far": { "link": tree.join("outside/f") } }));
    tree
}

struct StopOnDrop<'a>(&'a AtomicBool);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

/// Asks `questions` over and over, about `usual` in all, while `swapped` change places.
fn race<Q: Debug + Clone>(
    (tree, swapped): (Tree, &[&str]),
    usual: u64,
    questions: &[Q],
    ask: impl Fn(&View, &[Q]) -> Vec<Value>,
) {
    let is_over = AtomicBool::new(false);
    let swap = || {
        for path in swapped.iter().cycle().take_while(|_| !is_over.load(Relaxed)) {
            let [here, there] = ["root", "spare"].map(|side| tree.join(side).join(path));
            renameat_with(CWD, here, CWD, there, RenameFlags::EXCHANGE).unwrap();
            // On a busy machine, waking often is what lands a swap in the middle of a query.
            std::thread::sleep(std::time::Duration::from_micros(1));
        }
    };
    let batch: Vec<_> = questions.iter().cycle().take(250).cloned().collect();
    let (mut asked, mut public, mut changes) = (0, 0, 0);
    std::thread::scope(|scope| {
        let _stop = StopOnDrop(&is_over);
        scope.spawn(swap);
        for mode in (0..4).map(Mode::of) {
            // Only as a file is `kind` a secret.
            let view = mode.open(Workspace::builder(tree.join("root")).hide(["/vault"]));
            let view = view.narrow(|path: &str, kind| match (path, kind) {
                ("kind", Kind::File) => Verdict::Hide,
                _ => Verdict::Allow,
            });
            for _ in 0..rounds(usual) / 1000 {
                let answers: Vec<_> = ask(&view, &batch).iter().map(Value::to_string).collect();
                for (question, answer) in batch.iter().zip(&answers) {
                    let mut numbers = answer.split(|c: char| !c.is_ascii_alphanumeric());
                    let leaks = answer.contains("SECRET") || numbers.any(|number| number.parse() == Ok(SIZE));
                    assert!(!leaks, "{mode:?} {question:?}: {answer:.500}");
                }
                asked += answers.len();
                public += answers.iter().filter(|answer| answer.contains("public")).count();
                changes += answers.iter().zip(&answers[questions.len()..]).filter(|(a, b)| a != b).count();
            }
        }
    });
    println!("{asked} racing queries, {public} with public text, {changes} unlike the last of their kind");
    assert!(public > asked / 500 && changes > asked / 500);
}

fn paths() -> impl Iterator<Item = String> {
    SWAPPED.iter().flat_map(|path| ["", "/f", "/sub/f"].map(|below| format!("{path}{below}")))
}

fn queries() -> Vec<Value> {
    let each = paths().flat_map(|path| {
        [
            json!({ "op": "read", "path": path }),
            json!({ "op": "grep", "pattern": r"\w+", "-o": true, "path": path }),
        ]
    });
    let whole = [
        json!({ "op": "grep", "pattern": r"\w+", "-o": true }),
        json!({ "op": "glob", "pattern": "*", "sort": "modified" }),
        json!({ "op": "ls", "depth": 4 }),
    ];
    each.chain(whole.iter().cycle().take(24).cloned()).collect()
}

fn directly(view: &View, requests: &[Value]) -> Vec<Value> {
    requests.iter().map(|request| ask_directly(view, request)).collect()
}

#[test]
fn leak_nothing_directly() {
    race((tree(), &SWAPPED), 6000, &queries(), directly);
}

#[test]
fn leak_nothing_through_the_imports() {
    race((tree(), &SWAPPED), 2000, &queries(), ask_through_imports);
}

#[test]
fn leak_nothing_through_wasi() {
    let commands = paths().flat_map(|path| ["read", "list", "raw-stat"].map(|name| format!("{name} {path}")));
    race((tree(), &SWAPPED), 2000, &commands.collect::<Vec<_>>(), ask_through_wasi);
}

#[test]
fn leak_nothing_through_preview1() {
    let commands = paths().flat_map(|path| ["read", "list", "raw-stat"].map(|name| format!("{name} {path}")));
    race((tree(), &SWAPPED), 2000, &commands.collect::<Vec<_>>(), ask_through_preview1);
}

#[test]
fn a_directory_brings_its_own_policy_with_it_directly() {
    let secret = format!("{:<SIZE$}", "SECRET");
    let tree = Tree::new(json!({
        "root/dir/f": "public", "root/dir/sub/f": "public", "root/other/f": "public",
        "spare/dir/f": secret, "spare/dir/sub/f": secret, "spare/dir/transom.toml": "hide = ['f']",
    }));
    let requests = [
        json!({ "op": "grep", "pattern": r"\w+", "-o": true }),
        json!({ "op": "read", "path": "dir/sub/../../other/../dir/sub/../f" }),
        json!({ "op": "ls", "depth": 3 }),
    ];
    race((tree, &["dir"]), 2000, &requests, directly);
}
