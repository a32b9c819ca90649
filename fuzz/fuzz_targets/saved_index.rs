//! Reading a saved index. Its checksums are off under a fuzzer, so each input is a set of edits to a real one.
//! It may then claim anything of the files, but must cause no panic and show no hidden entry.
#![no_main]

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use transom_fs::{Glob, Grep, List, Workspace, WorkspaceBuilder};

struct Saved {
    root: PathBuf,
    file: PathBuf,
    bytes: Vec<u8>,
}

fn builder(root: &Path) -> WorkspaceBuilder {
    Workspace::builder(root).index_cache(Some(root.join("cache")))
}

/// It is saved by a process that hides nothing.
static SAVED: LazyLock<Saved> = LazyLock::new(|| {
    let root = transom_fuzz::tree(true);
    let lines: String = (0..20_000).map(|number| format!("two {number}\n")).collect();
    std::fs::write(root.join("a/long"), lines).unwrap();
    std::fs::write(root.join("v/s"), "classified").unwrap();
    builder(&root).open().unwrap().save_index(|_| {}).unwrap();
    let file = root.join("cache").read_dir().unwrap().next().unwrap().unwrap().path();
    Saved { bytes: std::fs::read(&file).unwrap(), root, file }
});

libfuzzer_sys::fuzz_target!(|edits: Vec<(u16, u8)>| {
    let mut bytes = SAVED.bytes.clone();
    // The header, the table and the records come first, and any bits are as good as others in the rows.
    edits.iter().for_each(|&(at, byte)| bytes[usize::from(at) % 2048] = byte);
    std::fs::write(&SAVED.file, bytes).unwrap();
    // Only under its writer's rules are a record's files ruled out before they are judged.
    _ = builder(&SAVED.root).open().unwrap().grep(&Grep::new("two 1999"));
    let workspace = builder(&SAVED.root).hide(["v"]).index(edits.len() % 16 == 15).open().unwrap();
    workspace.wait_for_index();
    let mut in_context = Grep::new("two 1999");
    (in_context.context, in_context.limit) = (2, 0);
    _ = workspace.grep(&in_context);
    _ = workspace.list(&List::new("a"));
    assert!(workspace.grep(&Grep::new("classified")).unwrap().rows.is_empty());
    let paths = workspace.glob(&Glob::new("**")).unwrap().filenames;
    assert!(!paths.iter().flat_map(|path| path.split('/')).any(|name| matches!(name, "v" | "..")));
});
