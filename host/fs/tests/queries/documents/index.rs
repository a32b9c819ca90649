//! Documents in the index, against the plain files that hold the same text.

use std::sync::atomic::Ordering::SeqCst;

use fastrand::Rng;
use serde_json::{Value, json};
use transom_fs::{IndexStatus, MemoryBudget};

use super::mock::{Mock, marked, packed, wait_until};
use super::{settle, tree_of};
use crate::random;
use crate::support::{Tree, ask, files_with, indexed, rounds};

fn assert_same(got: &Value, expected: &Value, seed: u64, request: &Value) {
    assert!(
        got == expected,
        "seed {seed}: {request}\n{:.1500}\nand not\n{:.1500}",
        got.to_string(),
        expected.to_string()
    );
}

/// A search that ends early does not see a document's later bad bytes, as it does a plain file's.
fn without_late_skips(mut answer: Value) -> Value {
    if answer["truncated"] == true || answer.get("filenames").is_some() {
        let skips = answer["skipped"].as_array().into_iter().flatten();
        answer["skipped"] = skips.filter(|skip| skip["reason"] != "not-utf8").cloned().collect();
    }
    answer
}

/// Every file of one tree is a document, and its namesake in another tree holds its text.
#[test]
fn documents_answer_as_their_text_does() {
    let mut with_rows = 0;
    for seed in rounds(4) {
        let (random, plain, documents) = (&mut Rng::with_seed(seed), Tree::new(&[]), Tree::new(&[]));
        let mut paths = Vec::new();
        let mut write = |random: &mut Rng| {
            let (path, text) = (random::path(random), random::content(random));
            if plain.try_write(&path, &text).is_ok() {
                documents.write(&path, packed(text));
                paths.push(path);
            }
            paths[random.usize(..paths.len())].clone()
        };
        (0..20).for_each(|_| _ = write(random));
        settle();
        let builder = || documents.builder("").extractor(["*"], Mock::new());
        let (expected, workspaces) =
            (plain.scanned(), [builder().open().unwrap(), indexed(builder().portable(seed % 4 == 3))]);
        for step in 0..100 {
            let request = match random::request(random) {
                _ if step > 50 && step % 4 == 0 => json!({ "op": "read", "path": write(random), "tail": 2 }),
                request if request["op"] == "read" => request,
                request if request["op"] == "grep" && request["sort"] != "modified" => request,
                _ => continue,
            };
            let [expected, scanned, indexed] =
                [&expected, &workspaces[0], &workspaces[1]].map(|it| ask(it, &request));
            assert_same(&indexed, &scanned, seed, &request);
            assert_same(&without_late_skips(scanned), &without_late_skips(expected.clone()), seed, &request);
            with_rows += u64::from(expected.to_string().contains("\"line\":"));
        }
    }
    assert!(with_rows > 10, "only {with_rows} answers had rows");
}

#[test]
fn only_candidates_are_extracted_again() {
    // The cache has a sixteenth of the budget, so none of these fits.
    let text = |word: &str| packed(format!("{word}\n{}", "filler text\n".repeat(100_000)));
    let tree = tree_of(&[("a.doc", text("kiwis")), ("b.doc", text("plums")), ("c.txt", "grapes".into())]);
    let mock = Mock::new();
    let workspace = indexed(mock.on(tree.builder("")).memory_budget(MemoryBudget::new(16 << 20)));
    assert_eq!((mock.take_runs(), workspace.index_coverage().indexed), (2, 3));
    assert_eq!((files_with(&workspace, "grapes"), mock.take_runs()), (json!(["c.txt"]), 0));
    assert_eq!((files_with(&workspace, "plums"), mock.take_runs()), (json!(["b.doc"]), 1));

    tree.write("a.doc", text("grapes"));
    assert_eq!(files_with(&workspace, "grapes"), json!(["a.doc", "c.txt"]));
    wait_until(|| workspace.index_coverage().indexed == 3);
    mock.take_runs();
    assert_eq!((files_with(&workspace, "kiwis"), mock.take_runs()), (json!([]), 0));
}

#[test]
fn plain_files_are_indexed_while_a_document_is_still_being_extracted() {
    let tree = tree_of(&[("a.doc", marked(b'H', "")), ("b.txt", "kiwi".into()), ("c.txt", "plum".into())]);
    let mock = Mock::new();
    let workspace = mock.on(tree.builder("")).index(true).open().unwrap();
    wait_until(|| mock.running.load(SeqCst) == 1);
    assert_eq!((workspace.index_coverage().indexed, workspace.index_status()), (2, IndexStatus::Building));
    let request = json!({ "op": "grep", "pattern": "kiwi", "glob": "*.txt" });
    assert_eq!(ask(&workspace, &request)["filenames"], json!(["b.txt"]));
    drop(workspace);
    wait_until(|| mock.running.load(SeqCst) == 0);
}
