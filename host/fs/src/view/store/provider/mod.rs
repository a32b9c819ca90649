//! The embedder's own storage, as a store.
//!
//! A [`Provider`] may be slow, may fail or hang, and may return any name. So:
//!
//! - `calls` runs each call on a thread of `pool`, and a query waits for it only until its deadline.
//! - `listing` checks the names.
//! - `cache` keeps the answers until the embedder says what changed. It never keeps a failure.
//! - `reader` serves queries, which call the provider for what the cache lacks, and the index, which never
//!   does. So the provider is asked only about what some view was allowed and needed to see, and an index
//!   that catches up under its lock cannot hang.

mod cache;
mod calls;
mod listing;
mod pool;
mod reader;

use std::sync::Arc;
use std::time::SystemTime;

use calls::Shared;

use super::embedded::normalize;
use crate::{Error, Kind, MemoryBudget, Mount};

/// Why a provider could not answer. It goes to the operator's log, never to a caller.
pub type ProviderError = Box<dyn std::error::Error + Send + Sync>;

/// Storage of the embedder's own, such as a database or a bucket.
///
/// Paths are relative to its top, which is the empty string, and hold only names that it has listed. It is
/// asked only about what a query's view allows, and for the policy and ignore files of those directories.
/// Calls come from several threads at once. One that fails or panics makes its entry unreadable for the
/// queries that were waiting for it. A provider must not query a workspace that it serves.
pub trait Provider: Send + Sync + 'static {
    /// The entries of a directory, in any order.
    fn list(&self, dir: &str) -> Result<Vec<ProviderEntry>, ProviderError>;

    /// The whole content of a file.
    fn read(&self, path: &str) -> Result<Vec<u8>, ProviderError>;

    /// The most calls to make at once, from 1 to 256. A call that a query has given up on no longer counts.
    fn concurrency(&self) -> usize {
        32
    }
}

/// A name in a [`Provider`]'s directory. It has no size, since only the content can be trusted for that.
#[derive(Clone, Debug)]
pub struct ProviderEntry {
    name: String,
    kind: Kind,
    modified: SystemTime,
}

impl ProviderEntry {
    /// A regular file.
    pub fn file(name: impl Into<String>) -> Self {
        Self { name: name.into(), kind: Kind::File, modified: SystemTime::UNIX_EPOCH }
    }

    /// A directory.
    pub fn dir(name: impl Into<String>) -> Self {
        Self { kind: Kind::Dir, ..Self::file(name) }
    }

    /// A symlink, whose target is what [`Provider::read`] gives for its path. It dangles unless that is
    /// relative and stays inside the mount.
    pub fn symlink(name: impl Into<String>) -> Self {
        Self { kind: Kind::Symlink, ..Self::file(name) }
    }

    /// The same entry with this time, rather than the start of 1970.
    #[must_use]
    pub fn modified(self, modified: SystemTime) -> Self {
        Self { modified, ..self }
    }
}

/// A [`Provider`] with its answers so far, to [mount](crate::WorkspaceBuilder::mount). Clones share it.
///
/// ```
/// use transom_fs::{Provider, ProviderEntry, ProviderError, ProviderStore, Read, WorkspaceBuilder};
///
/// struct Motd;
///
/// impl Provider for Motd {
///     fn list(&self, _dir: &str) -> Result<Vec<ProviderEntry>, ProviderError> {
///         Ok(vec![ProviderEntry::file("today.txt")])
///     }
///
///     fn read(&self, _path: &str) -> Result<Vec<u8>, ProviderError> {
///         Ok("hello".into())
///     }
/// }
///
/// let motd = ProviderStore::new(Motd);
/// let workspace = WorkspaceBuilder::default().mount("motd", &motd).open()?;
/// assert_eq!(workspace.read(&Read::new("motd/today.txt"))?.text, "hello");
/// motd.changed(["today.txt"])?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct ProviderStore(Arc<Shared>);

impl ProviderStore {
    /// A store whose answers count toward the [process's budget](MemoryBudget::for_process).
    pub fn new(provider: impl Provider) -> Self {
        Self::with_budget(provider, &MemoryBudget::for_process())
    }

    /// A store whose answers count toward `budget`, of which they take at most an eighth.
    pub fn with_budget(provider: impl Provider, budget: &MemoryBudget) -> Self {
        Self(Shared::new(Box::new(provider), budget))
    }

    /// Says that these entries were added, written or removed, so that the next query asks again.
    /// A directory stands for all that is under it, and the empty path for everything.
    ///
    /// It fails, and forgets nothing, if a path holds `..` or a NUL.
    pub fn changed(&self, paths: impl IntoIterator<Item = impl AsRef<str>>) -> Result<(), Error> {
        let paths = paths.into_iter().map(|path| normalize(path.as_ref())).collect::<Result<Vec<_>, _>>()?;
        self.0.changed(&paths);
        Ok(())
    }
}

impl From<&ProviderStore> for Mount {
    fn from(store: &ProviderStore) -> Self {
        Self::of_store(store.0.clone())
    }
}
