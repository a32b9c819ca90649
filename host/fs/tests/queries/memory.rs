//! A memory store gives a directory's answers, and follows its updates.

use std::collections::BTreeMap;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;
use transom_fs::{MemoryBudget, MemoryEntry, MemoryStore, Workspace, WorkspaceBuilder};

use crate::support::{Tree, ask, files_with, indexed, rounds};

fn file(text: &str) -> Option<MemoryEntry> {
    Some(MemoryEntry::file(text))
}

fn scanned_and_indexed(store: &MemoryStore) -> [Workspace; 2] {
    let builder = || WorkspaceBuilder::default().mount("m", store);
    [builder().open().unwrap(), indexed(builder())]
}

/// Changes a few of a small set of paths, so that changes meet. It never makes a path a file and a directory.
pub(crate) fn random_changes(rng: &mut fastrand::Rng) -> BTreeMap<String, Option<String>> {
    let mut change = || {
        let dirs: String = (0..rng.usize(..3)).map(|_| ["a/", "a-/", "é/"][rng.usize(..3)]).collect();
        let (name, text) = match rng.u8(..12) {
            0 => (".ignore", ["a\n", "*.c\n"][rng.usize(..2)].into()),
            1 => ("transom.toml", ["hide = ['a']", "deny = ['*.c']"][rng.usize(..2)].into()),
            2 => (".env", "word1".into()),
            3 => return (dirs + "a", None),
            _ => (["a.c", "a0", "b.md"][rng.usize(..3)], format!("word{}\n", rng.u8(..4))),
        };
        (dirs + name, (rng.u8(..3) > 0).then_some(text))
    };
    (0..3).map(|_| change()).collect()
}

/// Applies the changes to a model of a store.
pub(crate) fn apply(files: &mut BTreeMap<String, String>, changes: &BTreeMap<String, Option<String>>) {
    for (gone, _) in changes.iter().filter(|(_, text)| text.is_none()) {
        files.retain(|path, _| path != gone && !path.starts_with(&format!("{gone}/")));
    }
    files.extend(changes.iter().filter_map(|(path, text)| Some((path.clone(), text.clone()?))));
}

/// Checks that each workspace's mount `m` answers as a directory of these files does.
pub(crate) fn assert_same_as_disk(workspaces: &[Workspace], files: &BTreeMap<String, String>) {
    let tree = Tree::new(&files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>());
    let disk = WorkspaceBuilder::default().mount("m", tree.join("")).open().unwrap();
    let requests = [
        json!({ "op": "glob", "pattern": "**", "kind": "any", "dotfiles": true, "limit": 0 }),
        json!({ "op": "grep", "pattern": "word1", "output_mode": "content", "limit": 0 }),
        json!({ "op": "grep", "pattern": "word[23]", "ignored": true, "limit": 0 }),
        json!({ "op": "read", "path": "m/a/a.c" }),
    ];
    for request in requests {
        let expected = ask(&disk, &request);
        assert_ne!(expected["error"], "invalid-request", "{expected}");
        for workspace in workspaces {
            assert_eq!(ask(workspace, &request), expected, "{request} over {files:?}");
        }
    }
}

#[test]
fn random_updates_give_the_answers_of_a_directory() {
    for seed in rounds(4) {
        let (store, mut files, mut rng) =
            (MemoryStore::new(), BTreeMap::new(), fastrand::Rng::with_seed(seed));
        let workspaces = scanned_and_indexed(&store);
        for _ in 0..40 {
            let changes = random_changes(&mut rng);
            apply(&mut files, &changes);
            store
                .update(changes.into_iter().map(|(path, text)| (path, text.map(MemoryEntry::file))))
                .unwrap();
            assert_same_as_disk(&workspaces, &files);
        }
    }
}

#[test]
fn it_holds_empty_directories_symlinks_and_times() {
    let store = MemoryStore::new();
    let entries = [
        ("d/empty", MemoryEntry::dir()),
        ("/d/./a.md", MemoryEntry::file("text").modified(UNIX_EPOCH + Duration::from_secs(5))),
        ("link", MemoryEntry::symlink("d/a.md")),
        ("out", MemoryEntry::symlink("/etc/passwd")),
    ];
    store.update(entries.map(|(path, entry)| (path, Some(entry)))).unwrap();
    for workspace in scanned_and_indexed(&store) {
        let rows = &ask(&workspace, &json!({ "op": "ls", "paths": ["m/d"] }))["listings"][0]["entries"];
        assert_eq!((&rows[0]["path"], &rows[0]["kind"]), (&json!("m/d/empty"), &json!("dir")));
        assert_eq!((&rows[1]["size"], &rows[1]["modified_ms"]), (&json!(4), &json!(5000)));
        assert_eq!(ask(&workspace, &json!({ "op": "read", "path": "m/link" }))["text"], "text");
        assert_eq!(ask(&workspace, &json!({ "op": "read", "path": "m/out" }))["error"], "not-found");
    }
}

#[test]
fn a_refused_update_changes_nothing() {
    let budget = MemoryBudget::new(1 << 20);
    let store = MemoryStore::with_budget(&budget);
    store.update([("a", file("old")), ("d/b", file("old")), ("gone", file("old"))]).unwrap();
    let (workspaces, used, large) = (scanned_and_indexed(&store), budget.used(), "x".repeat(1 << 20));
    let refused = [
        ("a/b", "", "both a file and a directory"),
        ("d", "", "both a file and a directory"),
        ("new/x", "", "both a file and a directory"),
        ("../x", "", "`..`"),
        ("x\0", "", "NUL"),
        ("/", "", "must name an entry"),
        (&"d/".repeat(2000), "", "directories in a path"),
        ("large", &large, "bytes of total memory"),
    ];
    for (path, text, why) in refused {
        let changes = [("d/b", file("new")), ("gone", None), ("new", file("new")), (path, file(text))];
        let error = store.update(changes).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
        assert_eq!(budget.used(), used);
        for workspace in &workspaces {
            assert_eq!(files_with(workspace, "old"), json!(["m/a", "m/d/b", "m/gone"]));
            assert_eq!(files_with(workspace, "new"), json!([]));
        }
    }
    store.update([("a", None), ("a/b", file("new")), ("d/b", None), ("d", file("new"))]).unwrap();
    workspaces.iter().for_each(|workspace| assert_eq!(files_with(workspace, "new"), json!(["m/a/b", "m/d"])));
    store.update([("a", None), ("d", None), ("gone", None)]).unwrap();
    assert_eq!(budget.used(), 0);
}
