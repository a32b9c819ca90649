//! `transom.toml` and ignore files, which can never show more than is seen without them.
#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

use transom_fs::{Glob, Workspace};

static TREE: LazyLock<(PathBuf, Workspace)> = LazyLock::new(|| {
    let root = transom_fuzz::tree(true);
    (root.clone(), Workspace::builder(root).hide(["v"]).open().unwrap())
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (root, workspace) = &*TREE;
    let rules = serde_json::json!(String::from_utf8_lossy(bytes).lines().collect::<Vec<_>>());
    std::fs::write(root.join("a/.gitignore"), bytes).unwrap();
    for policy in [bytes, format!("hide = {rules}\nignore = {rules}").as_bytes()] {
        std::fs::write(root.join("a/transom.toml"), policy).unwrap();
        let found = workspace.glob(&Glob::new("*")).unwrap().filenames;
        assert!(found.iter().any(|path| path == "b"));
        assert!(found.iter().all(|path| !["v/s", "a/v", "a/transom.toml"].contains(&&**path)));
    }
});
