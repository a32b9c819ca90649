//! File operations that start from the directories of the last one answer as if they had not.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use transom_fs::{Kind, KnownDirs, Verdict, View, Workspace};

/// The size, which is 0 for a file that is denied.
fn found(view: &View, known: &mut KnownDirs, path: &str) -> Result<u64, &'static str> {
    let metadata = view.with_files_after(known, |files| files.metadata(path, true));
    metadata.map(|metadata| metadata.size).map_err(|error| error.kind())
}

#[test]
fn each_change_on_the_way_is_seen_by_the_next_operation() {
    type Change = fn(&std::path::Path) -> std::io::Result<()>;
    let changes: [(Change, _); 7] = [
        (|root| fs::write(root.join("a/transom.toml"), "hide = ['c']"), Err("not-found")),
        (|root| fs::write(root.join("a/b/.cursorignore"), "f  \n"), Ok(0)),
        (|root| fs::write(root.join("transom.toml"), "deny = ['b']"), Err("access-denied")),
        (|root| fs::write(root.join("../rules"), "b\n"), Err("not-found")),
        (|root| fs::rename(root.join("a/b"), root.join("gone")), Err("not-found")),
        (
            |root| {
                fs::rename(root.join("a"), root.join("old"))
                    .and_then(|()| fs::rename(root.join("new"), root.join("a")))
            },
            Ok(2),
        ),
        (
            |root| {
                fs::rename(root.join("a"), root.join("../out"))
                    .and_then(|()| std::os::unix::fs::symlink("../out", root.join("a")))
            },
            Err("not-found"),
        ),
    ];
    for (number, (change, expected)) in changes.into_iter().enumerate() {
        let outer = tempfile::tempdir().unwrap();
        let root = outer.path().join("root");
        let files = [
            ("a/b/c/f", "1"),
            ("new/b/c/f", "22"),
            ("transom.toml", "deny = ['z']"),
            ("a/b/.cursorignore", "zzz\n"),
            ("../rules", "z\n"),
        ];
        for (path, text) in files {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), text).unwrap();
        }
        // Only a stamp that has settled is relied on.
        std::thread::sleep(Duration::from_millis(70));
        let workspace = Workspace::builder(&root).hide_from(outer.path().join("rules")).open().unwrap();
        let known = &mut KnownDirs::default();
        for _ in 0..2 {
            assert_eq!(found(&workspace, known, "a/b/c/f"), Ok(1));
        }
        change(&root).unwrap();
        let fresh = found(&workspace, &mut KnownDirs::default(), "a/b/c/f");
        assert_eq!((found(&workspace, known, "a/b/c/f"), fresh), (expected, expected), "change {number}");
    }
}

#[test]
fn they_serve_no_other_view_and_no_refreshed_hook() {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir_all(root.path().join("a/b")).unwrap();
    fs::write(root.path().join("a/b/f"), "1").unwrap();
    std::thread::sleep(Duration::from_millis(70));
    let (workspace, hides) = (Workspace::open(root.path()).unwrap(), Arc::new(AtomicBool::new(false)));
    let known = &mut KnownDirs::default();
    assert_eq!(found(&workspace, known, "a/b/f"), Ok(1));
    assert_eq!(
        found(&workspace.narrow(workspace.rules(&["/a"], &[]).unwrap()), known, "a/b/f"),
        Err("not-found")
    );

    let switch = hides.clone();
    let hooked =
        workspace.narrow(
            move |path: &str, _: Kind| {
                if path == "a" && switch.load(SeqCst) { Verdict::Hide } else { Verdict::Allow }
            },
        );
    assert_eq!(found(&hooked, known, "a/b/f"), Ok(1));
    hides.store(true, SeqCst);
    hooked.refresh();
    assert_eq!(found(&hooked, known, "a/b/f"), Err("not-found"));

    let inner = workspace.with_root("a").unwrap();
    for (path, expected) in
        [("b/f", Ok(1)), ("b/f", Ok(1)), ("b/../../a/b/f", Err("outside-root")), ("a/b/f", Err("not-found"))]
    {
        assert_eq!(found(&inner, known, path), expected, "{path}");
    }
}
