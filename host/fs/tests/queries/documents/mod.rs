//! Documents, through a mock extractor: their text, their faults and their cost.

mod index;
mod mock;
mod policy;

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use mock::{Mock, marked, packed, repeated, wait_until};
use serde_json::{Value, json};
use transom_fs::{
    Cancel, Error, Grep, MemoryBudget, MemoryEntry, MemoryStore, Read, View, Workspace, WorkspaceBuilder,
};

use crate::support::{Tree, ask, files_with, indexed};

fn tree_of(files: &[(&str, Vec<u8>)]) -> Tree {
    let tree = Tree::new(&[]);
    files.iter().for_each(|(path, bytes)| tree.write(path, bytes));
    settle();
    tree
}

/// Only a file that is older than a tick of the clock is trusted by its stamp.
fn settle() {
    std::thread::sleep(Duration::from_millis(60));
}

fn scanned(tree: &Tree) -> (Workspace, Arc<Mock>) {
    let mock = Mock::new();
    (mock.on(tree.builder("")).open().unwrap(), mock)
}

fn read(view: &View, path: &str) -> Value {
    ask(view, &json!({ "op": "read", "path": path }))
}

fn grep(view: &View, pattern: &str) -> Value {
    ask(view, &json!({ "op": "grep", "pattern": pattern, "output_mode": "content" }))
}

fn bytes_of(view: &View, path: &str) -> Result<Vec<u8>, Error> {
    view.with_files(|files| {
        let (path, id) = files.open(path, true, false)?;
        files.read_at(&path, id.unwrap(), 0, usize::MAX)
    })
}

#[test]
fn queries_see_the_text_and_all_else_sees_the_bytes() {
    let bytes = packed("one\nkiwi\n");
    let tree = tree_of(&[("a.DOC", bytes.clone()), ("b.txt", "kiwi\n".into())]);
    let (workspace, _) = scanned(&tree);
    let [document, plain] = ["a.DOC", "b.txt"].map(|path| workspace.read(&Read::new(path)).unwrap());
    assert_eq!((&*document.text, document.extracted, plain.extracted), ("one\nkiwi\n", true, false));
    let found = workspace.grep(&Grep::new("kiwi")).unwrap();
    assert_eq!(found.matches().iter().map(|row| row.line).collect::<Vec<_>>(), [2, 1]);
    assert_eq!(found.extracted, ["a.DOC"]);
    assert_eq!(bytes_of(&workspace, "a.DOC").unwrap(), bytes);
    assert_eq!(workspace.with_files(|files| files.metadata("a.DOC", true)).unwrap().size, bytes.len() as u64);
}

#[test]
fn without_an_extractor_a_document_is_binary() {
    let starts: [&[u8]; 4] = [b"%PDF-1.4\n", b"BZh91AY&SY", b"\x28\xb5\x2f\xfd", b"\x1f\x8b\x08"];
    for start in starts {
        let tree = tree_of(&[("a", [start, b"kiwi\n"].concat()), ("b", "on %PDF-1.4 kiwi\n".into())]);
        for workspace in [tree.scanned(), tree.indexed()] {
            assert_eq!(files_with(&workspace, "kiwi"), json!(["b"]));
            assert_eq!(grep(&workspace, "kiwi")["skipped"][0]["reason"], "binary");
            assert_eq!(read(&workspace, "a")["error"], "not-text");
        }
    }
}

#[test]
fn a_mislabelled_file_is_read_as_it_is() {
    let tree = tree_of(&[("a.doc", "kiwi\n".into()), ("b.gz", vec![]), ("c.doc.gz", packed("kiwi\n"))]);
    let (workspace, _) = scanned(&tree);
    for _ in 0..2 {
        let found = workspace.grep(&Grep::new("kiwi")).unwrap();
        assert_eq!((found.matches().len(), found.page.skipped.len()), (2, 0));
        assert_eq!(found.extracted, ["c.doc.gz"]);
        assert_eq!(read(&workspace, "b.gz")["text"], "");
    }
}

#[test]
fn a_compressed_document_goes_through_each_extractor() {
    let tree =
        tree_of(&[("a.doc.gz.xz", packed(packed(packed("kiwi\n")))), ("b.doc.gz", packed(marked(b'E', "")))]);
    let (workspace, _) = scanned(&tree);
    assert_eq!(read(&workspace, "a.doc.gz.xz")["text"], "kiwi\n");
    assert!(read(&workspace, "b.doc.gz")["message"].as_str().unwrap().contains("encrypted"));

    let mock = Mock::new();
    let workspace = tree.builder("").extractor(["b*"], mock.clone()).open().unwrap();
    tree.write("b.gz", packed("kiwi\n"));
    assert_eq!((&read(&workspace, "b.gz")["text"], mock.take_runs()), (&json!("kiwi\n"), 1));
}

#[test]
fn a_bad_file_is_a_skip_and_an_error_that_name_the_cause() {
    let tar = [&b"kiwi"[..], &[0; 253], b"ustar\x0000"].concat();
    let cases = [
        (marked(b'E', ""), "unreadable", "it is encrypted"),
        (marked(b'N', "kiwi\n"), "binary", "it has no text"),
        (marked(b'A', ""), "binary", "an archive of several files"),
        (packed(tar), "binary", "an archive of several files"),
        (packed("!<arch>\n.env/\nkiwi\n"), "binary", "an archive of several files"),
        (marked(b'D', "kiwi\n"), "unreadable", "it is damaged"),
        (marked(b'S', "kiwi\n"), "too-large", "takes too long"),
        (marked(b'P', "kiwi\n"), "unreadable", "it is damaged"),
    ];
    for (bytes, reason, cause) in cases {
        let tree = tree_of(&[("a.gz", bytes.clone()), ("b", "kiwi\n".into())]);
        for index in [false, true] {
            let mock = Mock::new();
            let workspace = mock.on(tree.builder("")).index(index).open().unwrap();
            workspace.wait_for_index();
            let (found, error) = (grep(&workspace, "kiwi"), read(&workspace, "a.gz"));
            assert_eq!(files_with(&workspace, "kiwi"), json!(["b"]));
            assert_eq!(found["skipped"], json!([{ "reason": reason, "count": 1, "paths": ["a.gz"] }]));
            assert!(found["hint"].as_str().unwrap().contains(cause), "{found}");
            assert!(
                error["error"] == "not-text" && error["message"].as_str().unwrap().contains(cause),
                "{error}"
            );
            assert_eq!(bytes_of(&workspace, "a.gz").unwrap(), bytes);
            assert_eq!(mock.take_runs(), 1, "the failure is remembered");
        }
    }
}

#[test]
fn a_saved_index_spares_the_extractor_that_made_it_and_no_other() {
    let files = [
        ("root/a.doc", packed("kiwis\n")),
        ("root/b.doc", packed("plums\n")),
        ("root/c.doc", marked(b'D', "")),
        ("root/d.doc", marked(b'N', "")),
    ];
    let tree = tree_of(&files);
    let builder = || tree.builder("root").index_cache(Some(tree.join("cache")));
    let expected = grep(&Mock::new().on(tree.builder("root")).open().unwrap(), "kiwis");
    Mock::new().on(builder()).open().unwrap().save_index(|_| {}).unwrap();
    let saved =
        std::fs::read(tree.join("cache").read_dir().unwrap().next().unwrap().unwrap().path()).unwrap();
    assert!(!saved.windows(5).any(|bytes| bytes == b"kiwis" || bytes == b"early"));

    let mock = Mock::new();
    let workspace = mock.on(builder()).open().unwrap();
    assert_eq!((&grep(&workspace, "kiwis"), mock.take_runs()), (&expected, 1));
    assert!(read(&workspace, "c.doc")["message"].as_str().unwrap().ends_with(r"damaged: it ends\nearly"));
    mock.take_runs();
    let other = builder().extractor(["*.do?"], mock.clone()).open().unwrap();
    assert_eq!((&grep(&other, "kiwis"), mock.take_runs()), (&expected, 4));
    assert_eq!(grep(&builder().open().unwrap(), "kiwis")["skipped"][0]["count"], 4);
}

#[test]
fn a_saved_index_knows_a_file_that_proved_a_bomb_after_its_start() {
    let tree = tree_of(&[("root/a.doc", marked(b'L', "123456789\n".repeat(30_000)))]);
    let mock = Mock::new();
    let open = || mock.on(tree.builder("root")).index_cache(Some(tree.join("cache"))).open().unwrap();
    open().save_index(|_| {}).unwrap();
    assert_eq!(mock.take_runs(), 1);
    let found = grep(&open(), "kiwi");
    assert_eq!((&found["skipped"][0]["reason"], mock.take_runs()), (&json!("too-large"), 0));
    assert!(found["hint"].as_str().unwrap().contains("expands past the limit"), "{found}");
}

#[test]
fn a_tar_is_not_given_to_the_extractor_of_a_file_that_it_is_named_for() {
    let tar = [&packed("kiwi\n")[..], &[0; 250], b"ustar\x0000"].concat();
    let tree = tree_of(&[("a.doc.tgz", packed(tar))]);
    let (workspace, mock) = scanned(&tree);
    assert!(read(&workspace, "a.doc.tgz")["message"].as_str().unwrap().contains("an archive"));
    assert_eq!(mock.take_runs(), 1);
}

#[test]
fn what_is_not_the_files_fault_is_not_remembered() {
    let tree =
        tree_of(&[("a.doc", marked(b'U', "")), ("b.doc", marked(b'M', "")), ("c.doc", packed("kiwi"))]);
    let (workspace, mock) = scanned(&tree);
    for runs in [3, 2] {
        let found = grep(&workspace, "kiwi");
        let skips =
            found["skipped"].as_array().unwrap().iter().map(|skip| [&skip["reason"], &skip["paths"][0]]);
        assert_eq!(
            json!(skips.collect::<Vec<_>>()),
            json!([["too-large", "b.doc"], ["unreadable", "a.doc"]])
        );
        assert_eq!((&found["matches"][0]["path"], mock.take_runs()), (&json!("c.doc"), runs));
    }
}

#[test]
fn late_damage_keeps_the_lines_before_it_and_never_passes_for_the_end() {
    let tree = tree_of(&[("a.gz", marked(b'D', format!("kiwi\n{}", "123456789\n".repeat(30_000))))]);
    let mock = Mock::new();
    for workspace in [scanned(&tree).0, indexed(mock.on(tree.builder("")))] {
        for _ in 0..2 {
            let found = grep(&workspace, "kiwi");
            assert_eq!((&found["matches"][0]["line"], &found["skipped"][0]["count"]), (&json!(1), &json!(1)));
            let without = json!({ "op": "grep", "pattern": "plum", "output_mode": "files_without_match" });
            assert_eq!(ask(&workspace, &without)["filenames"], json!([]));
            let page = workspace.read(&Read::new("a.gz")).unwrap();
            assert!(page.truncated && page.total_lines.is_none() && page.text.starts_with("kiwi\n"));
            for rest in [json!({ "line": page.next_line }), json!({ "tail": 1 })] {
                let mut request = json!({ "op": "read", "path": "a.gz" });
                request.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
                assert!(ask(&workspace, &request)["message"].as_str().unwrap().contains("damaged"));
            }
        }
    }
}

#[test]
fn a_bomb_is_stopped_once_and_then_known() {
    let tree = tree_of(&[("a.gz", repeated(&format!("{}\n", "a".repeat(40_000)), u64::MAX))]);
    let (workspace, mock) = scanned(&tree);
    for runs in [1, 0] {
        let found = grep(&workspace, "kiwi");
        assert!(found["skipped"][0]["reason"] == "too-large", "{found}");
        assert!(found["hint"].as_str().unwrap().contains("expands past the limit"));
        assert_eq!(mock.take_runs(), runs);
    }
    assert!(mock.written.load(SeqCst) <= 256 << 20);
}

#[test]
fn a_long_log_streams_within_a_small_budget() {
    let piece = format!("kiwi\n{}", format!("{}\n", "-".repeat(999)).repeat(40));
    let tree = tree_of(&[("a.gz", repeated(&piece, 2000))]);
    let (mock, budget) = (Mock::new(), MemoryBudget::new(16 << 20));
    let workspace = mock.on(tree.builder("")).memory_budget(budget.clone()).open().unwrap();
    let count = ask(&workspace, &json!({ "op": "grep", "pattern": "kiwi", "output_mode": "count" }));
    assert_eq!(count["counts"], json!([{ "path": "a.gz", "count": 2000 }]), "{count}");
    mock.take_runs();
    let tail = ask(&workspace, &json!({ "op": "read", "path": "a.gz", "tail": 41, "max_columns": 4 }));
    assert!(tail["total_lines"] == 82_000 && tail["text"].as_str().unwrap().starts_with("kiwi\n----\n"));
    assert_eq!(mock.take_runs(), 1);
    wait_until(|| budget.used() < 2 << 20);
}

#[test]
fn a_first_page_stops_the_extractor() {
    let piece = format!("kiwi\n{}\n", "-".repeat(100_000));
    let tree = tree_of(&[("a.gz", repeated(&piece, 2000))]);
    let requests = [
        json!({ "op": "read", "path": "a.gz", "limit": 3 }),
        json!({ "op": "grep", "pattern": "kiwi", "output_mode": "content", "limit": 3 }),
        json!({ "op": "grep", "pattern": "kiwi|naïve", "output_mode": "content", "limit": 3 }),
    ];
    for request in requests {
        let (workspace, mock) = scanned(&tree);
        assert_eq!(ask(&workspace, &request)["truncated"], true);
        wait_until(|| mock.running.load(SeqCst) == 0);
        assert!((1..4 << 20).contains(&mock.written.load(SeqCst)), "{request}");
    }
}

#[test]
fn a_walk_extracts_neighbouring_documents_at_once() {
    if std::thread::available_parallelism().unwrap().get() < 2 {
        return;
    }
    let tree = tree_of(&[("x.doc", marked(b'H', "")), ("y.doc", marked(b'H', ""))]);
    (0..100).for_each(|number| tree.write(format!("{number}.txt"), "plum"));
    let (workspace, mock) = scanned(&tree);
    // Other tests may hold the process's helper threads for a while.
    wait_until(|| {
        let view = workspace.with_cancel(Cancel::new().with_timeout(Duration::from_millis(200)));
        assert_eq!(grep(&view, "kiwi")["error"], "timed-out");
        wait_until(|| mock.running.load(SeqCst) == 0);
        mock.take_runs() == 2
    });
}

#[test]
fn a_deadline_stops_the_extractor_and_is_not_held_against_the_file() {
    let tree = tree_of(&[("a.doc", marked(b'H', ""))]);
    let (workspace, mock) = scanned(&tree);
    for _ in 0..2 {
        let view = workspace.with_cancel(Cancel::new().with_timeout(Duration::from_millis(200)));
        assert_eq!(grep(&view, "kiwi")["error"], "timed-out");
        wait_until(|| mock.running.load(SeqCst) == 0);
    }
}

#[test]
fn text_is_cached_until_the_file_changes() {
    let tree = tree_of(&[("a.doc", packed("kiwi\n")), ("b.txt", "plum\n".into())]);
    let (workspace, mock) = scanned(&tree);
    assert_eq!((&read(&workspace, "b.txt")["text"], mock.take_runs()), (&json!("plum\n"), 0));
    assert_eq!((files_with(&workspace, "kiwi"), mock.take_runs()), (json!(["a.doc"]), 1));
    assert_eq!((&read(&workspace, "a.doc")["text"], mock.take_runs()), (&json!("kiwi\n"), 0));
    // These have one size, and come within one tick of the clock.
    for text in ["aaaa\n", "bbbb\n", "cccc\n"] {
        tree.write("a.doc", packed(text));
        assert_eq!(read(&workspace, "a.doc")["text"], text);
    }
}

#[test]
fn every_store_has_documents() {
    let store = MemoryStore::new();
    let builder = || Mock::new().on(WorkspaceBuilder::default().mount("m", &store));
    let workspaces = [builder().open().unwrap(), indexed(builder())];
    for text in ["kiwi\n", "plum\n"] {
        store.update([("a.doc", Some(MemoryEntry::file(packed(text))))]).unwrap();
        workspaces.iter().for_each(|workspace| assert_eq!(read(workspace, "m/a.doc")["text"], text));
    }
}

#[test]
fn a_glob_that_cannot_work_is_refused() {
    for glob in ["!*.doc", "a[", "../*.doc"] {
        let error = Tree::new(&[]).builder("").extractor([glob], Mock::new()).open().err().unwrap();
        assert!(error.to_string().contains(&format!("glob `{glob}` is refused")), "{error}");
    }
}
