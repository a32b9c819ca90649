//! A git revision as a mount.

use std::path::Path;
use std::sync::Arc;

use super::Mount;
use crate::OpenError;
use crate::view::policy::{ASSISTANT_FILES, FILE_NAME};
use crate::view::store::GitStore;

impl Mount {
    /// The files of a commit, with no checkout. `revision` is a branch, a tag or a hash, with any of `@{N}`,
    /// `~N` and `^N`. It is resolved now, and the mount never changes.
    ///
    /// `dir` is a checkout, a linked worktree or a bare repository. A subdirectory of a checkout serves that
    /// part of the commit, unless the commit has a policy file above it.
    ///
    /// ```no_run
    /// let before = transom_fs::Mount::git("/srv/repo", "v1.0")?;
    /// let workspace = transom_fs::Workspace::builder("/srv/repo").mount("v1", before).open()?;
    /// # Ok::<(), transom_fs::OpenError>(())
    /// ```
    pub fn git(dir: impl AsRef<Path>, revision: &str) -> Result<Self, OpenError> {
        let (dir, policy_files) =
            (dir.as_ref(), Vec::from_iter([FILE_NAME].into_iter().chain(ASSISTANT_FILES)));
        let store = GitStore::open(dir, revision, &policy_files).map_err(|cause| {
            OpenError::Root(format!(
                "the revision {revision:?} of {} cannot be opened: {cause}",
                dir.display()
            ))
        })?;
        Ok(Self::of_store(Arc::new(store)))
    }
}
