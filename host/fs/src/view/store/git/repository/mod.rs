//! Finds the repository that a directory belongs to.
//!
//! A `.git` file can name any repository on the host, and a checkout may have been written by anyone. So the
//! file is followed only if the repository names the checkout in return, as it does for a linked worktree
//! and a submodule. Of the configuration, four keys are read, and no file that it includes.

mod refs;
mod reftable;
mod work_trees;

use std::path::{Path, PathBuf};

pub(super) use work_trees::WorkTrees;

use super::cause;
use super::dir::Dir;
use crate::Kind;
use crate::fault::Fault;
use crate::view::store::{git_config, host};

const GIT: &str = ".git";
/// The most that is read of a file that holds one path.
const POINTER_BYTES: usize = 8192;
const CONFIG_BYTES: usize = 16 << 20;

pub(super) struct Repository {
    /// Holds the objects, and the references that all worktrees share.
    pub(super) common: Dir,
    /// Holds `HEAD`. It differs from `common` in a linked worktree.
    own: Dir,
    pub(super) hash: gix_hash::Kind,
    uses_reftable: bool,
    pub(super) work_trees: WorkTrees,
    /// The path of the directory that was asked for, from the top of its work tree.
    pub(super) subdirectory: String,
}

impl Repository {
    pub(super) fn find(given: &Path) -> Result<Self, String> {
        let given = std::path::absolute(given).map_err(|cause| cause.to_string())?;
        let dir = host::real_path(&given).map_err(|cause| cause.to_string())?;
        let dot_git = |dir: &Path| host::stat(&dir.join(GIT)).ok().map(|stamp| stamp.kind);
        if dot_git(&dir).is_none() && is_git_dir(&dir) {
            let checkout = dir.parent().filter(|_| dir.ends_with(GIT));
            return Self::open(&dir, &dir, checkout, "");
        }
        let found = dir.ancestors().find_map(|top| Some((top, dot_git(top)?)));
        let (top, kind) = found.ok_or("it is not a git repository, and lies in none")?;
        let (own, common) = match kind {
            Kind::Dir => (top.join(GIT), top.join(GIT)),
            Kind::File => follow_git_file(top)?,
            Kind::Symlink | Kind::Other => return Err(not_followed(top, "is not a directory or a file")),
        };
        let subdirectory =
            dir.strip_prefix(top).ok().and_then(Path::to_str).ok_or("its path is not UTF-8")?;
        Self::open(&own, &common, Some(&given), subdirectory)
    }

    fn open(own: &Path, common: &Path, checkout: Option<&Path>, subdirectory: &str) -> Result<Self, String> {
        let common_path = common.into();
        let (own, common) = (Dir::open(own).map_err(cause)?, Dir::open(common).map_err(cause)?);
        let config = common.read_text("config", CONFIG_BYTES).map_err(cause)?.unwrap_or_default();
        let extension = |key| git_config::value(&config, "extensions", key);
        let hash = match extension("objectformat") {
            None | Some("sha1") => gix_hash::Kind::Sha1,
            Some("sha256") => gix_hash::Kind::Sha256,
            Some(other) => return Err(format!("its object format {other:?} is not known")),
        };
        let uses_reftable = match extension("refstorage") {
            None | Some("files") => false,
            Some("reftable") => true,
            Some(other) => return Err(format!("its reference format {other:?} is not known")),
        };
        let is_bare = git_config::is_true(&config, "core", "bare");
        let work_trees = WorkTrees { named: checkout.map(Into::into), common: common_path, is_bare };
        Ok(Self { common, own, hash, uses_reftable, work_trees, subdirectory: subdirectory.into() })
    }
}

fn is_git_dir(dir: &Path) -> bool {
    ["HEAD", "objects", "refs"].iter().all(|name| host::stat(&dir.join(name)).is_ok())
}

fn read_pointer(dir: &Path, name: &str) -> Result<Option<String>, Fault> {
    Dir::open(dir)?.read_text(name, POINTER_BYTES)
}

fn leads_to(from: &Path, path: &str) -> Option<PathBuf> {
    host::real_path(&from.join(path.trim())).ok()
}

/// The worktree's own git directory, and the common one.
fn follow_git_file(top: &Path) -> Result<(PathBuf, PathBuf), String> {
    let pointer = read_pointer(top, GIT).map_err(cause)?.unwrap_or_default();
    let own = pointer.strip_prefix("gitdir:").and_then(|path| leads_to(top, path));
    let own = own.ok_or_else(|| not_followed(top, "names no directory"))?;

    // The common directory is known by its place. A `commondir` file could name any.
    if let Some(common) = own.parent().filter(|dir| dir.ends_with("worktrees")).and_then(Path::parent)
        && let Some(back) = read_pointer(&own, "gitdir").map_err(cause)?
        && leads_to(&own, &back) == Some(top.join(GIT))
    {
        return Ok((own.clone(), common.into()));
    }
    let config = Dir::open(&own)
        .and_then(|own| own.read_text("config", CONFIG_BYTES))
        .map_err(cause)?
        .unwrap_or_default();
    let work_tree = git_config::value(&config, "core", "worktree").and_then(|path| leads_to(&own, path));
    if own.starts_with(top) || work_tree.as_deref() == Some(top) {
        return Ok((own.clone(), own));
    }
    Err(not_followed(top, "names a repository that does not name this checkout in return"))
}

fn not_followed(top: &Path, why: &str) -> String {
    format!("{} {why}; name the repository's own directory instead", top.join(GIT).display())
}
