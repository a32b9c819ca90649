//! Commits of scratch trees, made by git's plumbing.
//!
//! Unlike `git add`, it keeps empty directories, ignored files and entries named `.git`. Every commit has the
//! same time, so that two of them differ only as their trees do.

use std::collections::HashMap;
use std::io::{Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use transom::Kind;

use crate::stores::snapshot;

fn git(repository: &Path, args: &[&str], input: &[u8]) -> String {
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(input).and_then(|()| stdin.rewind()).unwrap();
    let mut command = Command::new("git");
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    command.envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "1700000000 +0000")));
    for setting in ["user.name=A", "user.email=a@example.com", "core.fsync=none", "fastimport.unpackLimit=0"]
    {
        command.args(["-c", setting]);
    }
    let output = command.current_dir(repository).args(args).stdin(stdin).output().unwrap();
    assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().into()
}

/// Makes a repository of the directory.
pub fn init(repository: &Path, options: &[&str]) {
    git(repository, &[&["init", "--quiet", "--template="], options].concat(), b"");
}

/// Points `branch` at a new commit of what `dir` holds. The repository's work tree stays as it is.
pub fn commit(repository: &Path, branch: &str, dir: &Path) {
    let entries = snapshot(dir);
    let mut blobs = Vec::new();
    for entry in entries.values().filter(|entry| entry.kind != Kind::Dir) {
        writeln!(blobs, "blob\nmark :1\ndata {}", entry.bytes.len()).unwrap();
        blobs.extend([&entry.bytes[..], b"\nget-mark :1\n"].concat());
    }
    let blob_ids = git(repository, &["fast-import", "--quiet"], &blobs);
    let mut blob_ids = blob_ids.lines();

    // In reverse order, a directory comes after all that it holds.
    let mut listings = HashMap::<&Path, Vec<u8>>::new();
    let tree = |listing: Option<Vec<u8>>| git(repository, &["mktree", "-z"], &listing.unwrap_or_default());
    for (path, entry) in entries.iter().rev() {
        let object = match entry.kind {
            Kind::Dir => format!("040000 tree {}\t", tree(listings.remove(&**path))),
            Kind::Symlink => format!("120000 blob {}\t", blob_ids.next_back().unwrap()),
            _ => format!("100644 blob {}\t", blob_ids.next_back().unwrap()),
        };
        let row = [object.as_bytes(), path.file_name().unwrap().as_bytes(), b"\0"].concat();
        listings.entry(path.parent().unwrap()).or_default().extend(row);
    }
    let commit = git(repository, &["commit-tree", &tree(listings.remove(Path::new("")))], b"A copy");
    git(repository, &["update-ref", &format!("refs/heads/{branch}"), &commit], b"");
}
