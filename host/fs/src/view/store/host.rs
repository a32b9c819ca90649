//! Files that are named by a host path, rather than found in a store.
//!
//! These are the operator's files, the policy and ignore files above a root, git's own files, and the
//! paths that a rule is checked against. What is read here becomes configuration or a line in the
//! operator's log, and never reaches a caller.
#![allow(clippy::disallowed_methods, reason = "stores make the system calls")]

use std::path::{Path, PathBuf};

use rustix::fs::CWD;

use super::disk::calls;
use super::{Stamp, StoredFile};
use crate::fault::Fault;

/// Describes the entry itself, be it a symlink.
pub(in crate::view) fn stat(path: &Path) -> Result<Stamp, Fault> {
    calls::stat(CWD, path)
}

/// Opens a regular file that is not itself a symlink.
pub(in crate::view) fn open(path: &Path) -> Result<StoredFile, Fault> {
    calls::open_file(CWD, path)
}

/// A symlink's target, as it is written.
pub(in crate::view) fn read_link(path: &Path) -> Result<PathBuf, Fault> {
    path.read_link().map_err(|_| Fault::Gone)
}

/// The path with every symlink resolved.
pub(in crate::view) fn real_path(path: &Path) -> std::io::Result<PathBuf> {
    path.canonicalize()
}

/// The names in a directory. There are none if it cannot be listed.
pub(in crate::view) fn names(dir: &Path) -> Vec<String> {
    let entries = dir.read_dir().into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}

/// The real paths at which a file is found: its own name, and its target if it is a symlink. The file
/// need not exist yet.
pub(in crate::view) fn real_locations(file: &Path) -> impl Iterator<Item = PathBuf> {
    let resolved_from = |skip: usize| {
        file.ancestors().skip(skip).find_map(|above| {
            let rest = file.strip_prefix(above).ok()?;
            Some(above.canonicalize().ok()?.components().chain(rest.components()).collect())
        })
    };
    [0, 1].into_iter().filter_map(resolved_from)
}
