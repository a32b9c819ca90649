//! The tree that the targets query, and what must hold of every answer.
//!
//!     cd fuzz && cargo +nightly fuzz run TARGET -- -dict=tokens.dict -max_total_time=60

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use transom_fs::{Answer, Error, Request, Workspace};

/// Makes a tree that lasts as long as the process. Without `secrets` it is the other's twin.
pub fn tree(secrets: bool) -> PathBuf {
    let root = tempfile::Builder::new().prefix("transom-fuzz-").tempdir().unwrap().keep();
    let visible = ["a/b/c.rs", "a/é.md", "[id]/{x}", ".env", "b"];
    let hidden = ["v/s", "a/v"].into_iter().filter(|_| secrets);
    for path in visible.into_iter().chain(hidden) {
        fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        fs::write(root.join(path), "one\r\ntwo é\n\nthree").unwrap();
        fs::File::open(root.join(path)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    for (link, target) in [("l", "a/b"), ("a/u", ".."), ("s", "v/s"), ("o", "../x"), ("r", "r")] {
        symlink(target, root.join(link)).unwrap();
    }
    root
}

fn open(root: &Path, hide: &[&str], index: bool) -> Workspace {
    let workspace = Workspace::builder(root).hide(hide.iter().copied()).index(index).open().unwrap();
    workspace.wait_for_index();
    workspace
}

/// A tree with secrets, the same with an index, and its twin.
pub static WORKSPACES: LazyLock<[Workspace; 3]> = LazyLock::new(|| {
    let real = tree(true);
    [open(&real, &["v"], false), open(&real, &["v"], true), open(&tree(false), &[], false)]
});

/// Panics unless the workspaces agree.
pub fn agree<T: PartialEq + std::fmt::Debug>(ask: impl Fn(&Workspace) -> T) {
    let [scanned, indexed, twin] = WORKSPACES.each_ref().map(ask);
    assert_eq!(scanned, twin);
    assert_eq!(scanned, indexed);
}

/// Panics unless the workspaces give one answer.
pub fn check(request: &Request) {
    agree(|workspace| -> Result<Answer, Error> {
        let mut answer = workspace.answer(request)?;
        match &mut answer {
            Answer::Glob(result) => result.page.duration_ms = 0.0,
            Answer::Grep(result) => result.page.duration_ms = 0.0,
            Answer::List(result) => result.listings.iter_mut().for_each(|one| one.page.duration_ms = 0.0),
            Answer::Outline(result) => result.page.duration_ms = 0.0,
            Answer::Read(_) => {}
        }
        Ok(answer)
    });
}
