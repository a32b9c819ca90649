//! Writes that Linux reports oddly or not at all, and the index's share of the machine.

use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::time::Duration;

use rustix::fs::{AtFlags, CWD, Mode, OFlags};
use serde_json::json;
use transom_fs::{Glob, List, MemoryBudget};

use crate::support::{Tree, ask, files_with, indexed};

fn linked_tmpfile(tree: &Tree, made_in: &str, name: &str) -> File {
    let file = rustix::fs::open(tree.join(made_in), OFlags::TMPFILE | OFlags::WRONLY, Mode::RWXU).unwrap();
    let handle = format!("/proc/self/fd/{}", file.as_raw_fd());
    rustix::fs::linkat(CWD, handle, CWD, tree.join(name), AtFlags::SYMLINK_FOLLOW).unwrap();
    file.into()
}

/// Only a file that the index has read can be stale.
fn wait_until_indexed(workspace: &transom_fs::Workspace) {
    files_with(workspace, "anything");
    while workspace.index_coverage().indexed < workspace.index_coverage().files {
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_write_through_a_linked_tmpfile_shows_at_once() {
    let tree = Tree::new(&[("root/a/keep", ""), ("root/b/keep", "")]);
    // Its events come under the inode's number, in the directory where it was made.
    let early = linked_tmpfile(&tree, "root/a", "root/b/early");
    let workspace = indexed(tree.builder("root"));
    // It has no events at all, as no watch is where it was made.
    let late = linked_tmpfile(&tree, "", "root/b/late");
    for (mut file, name, word) in [(early, "b/early", "kiwi"), (late, "b/late", "plum")] {
        wait_until_indexed(&workspace);
        file.write_all(word.as_bytes()).unwrap();
        assert_eq!(files_with(&workspace, word), json!([name]));
    }
}

/// A store to a mapping raises no event, just as an asynchronous write does not.
#[test]
fn a_silent_write_to_a_file_that_its_writer_still_holds_shows_at_once() {
    const WRITER: &str = "import mmap
with open('log', 'w+b', buffering=0) as file:
    file.write(b'plum')
    print(flush=True)
    input()
    mmap.mmap(file.fileno(), 0)[:] = b'kiwi'
    print(flush=True)
    input()";
    let tree = Tree::new(&[("other", "")]);
    let workspace = tree.indexed();
    let pipe = std::process::Stdio::piped;
    let mut python = std::process::Command::new("python3");
    let mut writer =
        python.args(["-c", WRITER]).current_dir(tree.join("")).stdin(pipe()).stdout(pipe()).spawn().unwrap();
    let (mut input, mut output) = (writer.stdin.take().unwrap(), writer.stdout.take().unwrap());
    std::io::Read::read_exact(&mut output, &mut [0]).unwrap();
    wait_until_indexed(&workspace);
    input.write_all(b"\n").unwrap();
    std::io::Read::read_exact(&mut output, &mut [0]).unwrap();
    assert_eq!(files_with(&workspace, "kiwi"), json!(["log"]));
    input.write_all(b"\n").unwrap();
    assert!(writer.wait().unwrap().success());
}

#[test]
fn the_coverage_says_what_is_watched_and_indexed() {
    let tree =
        Tree::new(&[("a/x", "kiwi"), ("b/x", "kiwi"), ("c/x", "kiwi"), ("node_modules/x", ""), (".env", "")]);
    let counts = |builder| {
        let coverage = indexed(builder).index_coverage();
        [coverage.directories, coverage.watched, coverage.files, coverage.indexed]
    };
    assert_eq!(counts(tree.builder("")), [4, 4, 3, 3]);
    assert_eq!(counts(tree.builder("").max_watches(2)), [4, 2, 3, 3]);
    assert_eq!(counts(tree.builder("").portable(true)), [4, 0, 3, 3]);
}

#[test]
fn one_large_directory_stays_within_the_indexs_memory_and_a_querys() {
    const MIB: usize = 1 << 20;
    let tree = Tree::new(&[("small/a", "kiwi"), ("large/0", "")]);
    (1..20_000).for_each(|name| _ = File::create(tree.join(format!("large/{name}"))).unwrap());
    for root in ["", "large"] {
        let budget = MemoryBudget::new(64 * MIB);
        let workspace = indexed(tree.builder(root).index_bytes(MIB).memory_budget(budget.clone()));
        assert!(workspace.index_coverage().out_of_memory && budget.used() <= MIB, "{budget:?}");
        assert_eq!(workspace.glob(&Glob::new("1999?")).unwrap().filenames.len(), 10);
    }
    let workspace = tree.builder("").memory_budget(MemoryBudget::new(MIB)).open().unwrap();
    assert!(workspace.list(&List::new("large")).unwrap_err().to_string().contains("total memory"));
    assert_eq!(ask(&workspace, &json!({ "op": "read", "path": "small/a" }))["text"], "kiwi");
}
