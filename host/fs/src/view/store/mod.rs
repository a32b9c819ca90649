//! Storage: the one seam below which entries are really listed, described and read.
//!
//! A [`Store`] serves one mount of a workspace. It knows nothing of policy, ignore rules or queries,
//! and the layers above it know nothing of how it keeps its entries. Every path that it is given is
//! relative to its own top, holds only names that it has itself listed, and passes through no symlink.
//!
//! Each directory has an [`Identity`]. The policy judges a directory under one identity, and each
//! later operation names that identity again. A store answers [`Fault::Replaced`] if the directory at
//! that path is now another, whose policy file may differ.
//!
//! `host` and `probes` read configuration by host path, and `cache_dir` keeps what is worth saving. That is the
//! only file access outside a store.

mod cache_dir;
mod changes;
mod disk;
mod embedded;
mod empty;
#[cfg(feature = "git")]
mod git;
pub(super) mod git_config;
pub(super) mod host;
mod memory;
mod probes;
mod provider;
mod stamp;
mod subscribers;

use std::path::PathBuf;
use std::sync::Arc;

pub use cache_dir::CacheDir;
pub(super) use changes::{ChangeFeed, Changes, Watch};
pub(super) use disk::{DiskStore, flush_changes, wait_for_changes};
pub(super) use empty::EmptyStore;
#[cfg(feature = "git")]
pub(super) use git::GitStore;
pub use memory::{MemoryEntry, MemoryStore};
pub(super) use probes::{Aspect, Probes};
pub use provider::{Provider, ProviderEntry, ProviderError, ProviderStore};
pub(super) use stamp::{Identity, Stamp};

use crate::fault::Fault;
use crate::{Cancel, Kind, MemoryBudget};

/// The entries of one mount.
pub(super) trait Store: Send + Sync {
    /// One thread's access, whose slow operations stop when `cancel` says.
    fn reader(self: Arc<Self>, cancel: &Cancel) -> Box<dyn StoreReader>;

    /// The index's access. It must not block, since the index catches up under a lock and with no deadline.
    fn index_reader(self: Arc<Self>, cancel: &Cancel) -> Box<dyn StoreReader> {
        self.reader(cancel)
    }

    /// For a store that holds an earlier state of some directories on the host: those whose present policy it
    /// obeys, given the directories that the workspace serves.
    fn checkouts(&self, _served: &[PathBuf]) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Gives the budget of the workspace that it is mounted in, for a store that was made with none.
    fn use_budget(&self, _: &MemoryBudget) {}

    /// Whether a query's reader can wait for the embedder's code.
    fn may_block(&self) -> bool {
        false
    }

    /// How many threads a query should read it with just now, however few cores there are. It is 0 for a
    /// store that keeps no reader waiting.
    fn concurrency(&self) -> usize {
        0
    }
}

/// A directory that was opened earlier.
#[derive(Clone, Copy)]
pub(super) struct StoreDir<'a> {
    pub(super) path: &'a str,
    pub(super) identity: Identity,
}

/// What opening a directory tells of it.
pub(super) struct OpenedDir {
    pub(super) identity: Identity,
    /// A stamp that must change whenever a name is added to the directory, if the store has one.
    pub(super) version: Option<Stamp>,
}

/// What a store makes of a name that a caller spelled.
pub(super) enum Lookup {
    /// The name is stored as spelled, with this kind, or it is not stored in any spelling.
    Exact(Option<Kind>),
    /// Only a listing can tell. `opens` says whether the store accepts the name as spelled.
    NeedsListing { opens: bool },
}

impl Lookup {
    /// For a store that keeps case, and has `kind` under the name as spelled. A name that is not ASCII has
    /// several normal forms.
    fn keeping_case(name: &str, kind: Option<Kind>) -> Self {
        if name.is_ascii() { Self::Exact(kind) } else { Self::NeedsListing { opens: kind.is_some() } }
    }
}

/// Takes each name and kind of a listing, and may fail to stop it.
pub(super) type EachEntry<'a> = &'a mut dyn FnMut(&[u8], Kind) -> Result<(), Fault>;

/// One thread's access to a [`Store`]. No operation follows a symlink.
pub(super) trait StoreReader: Send {
    /// Opens a directory. With `parent`, it must lie in the directory of that identity.
    fn open_dir(&mut self, path: &str, parent: Option<Identity>) -> Result<OpenedDir, Fault>;

    /// The stamp of the directory at `path`, to compare with the version that it was opened with.
    fn dir_version(&mut self, _path: &str) -> Option<Stamp> {
        None
    }

    /// Lists a directory in any order. False if it may have changed meanwhile, and so lack a name.
    fn list(&mut self, dir: StoreDir<'_>, each: EachEntry<'_>) -> Result<bool, Fault>;

    /// For the directory that was just opened, and perhaps watched: a stamp that must change whenever a name is
    /// added, removed or replaced from now on, if the store has one.
    fn listing_version(&mut self, _: StoreDir<'_>) -> Option<Stamp> {
        None
    }

    fn stat(&mut self, dir: StoreDir<'_>, name: &str) -> Result<Stamp, Fault>;

    /// The policy may not have judged the name, so its content must not be read.
    fn kind(&mut self, dir: StoreDir<'_>, name: &str) -> Result<Kind, Fault> {
        self.stat(dir, name).map(|stamp| stamp.kind)
    }

    /// What is at a path from the top, for checking a rule. A store that would have to ask may not know.
    fn known_kind(&mut self, path: &str) -> Option<Kind> {
        let (dir, name) = crate::path::split(path);
        let identity = self.open_dir(dir, None).ok()?.identity;
        self.kind(StoreDir { path: dir, identity }, name).ok()
    }

    /// The default suits a store that keeps case.
    fn lookup(&mut self, dir: StoreDir<'_>, name: &str) -> Result<Lookup, Fault> {
        Ok(Lookup::keeping_case(name, found(self.kind(dir, name))?))
    }

    /// Opens a regular file. A file with the stamp `known` may be opened by a shorter way.
    fn open(&mut self, dir: StoreDir<'_>, name: &str, known: Option<&Stamp>) -> Result<StoredFile, Fault>;

    /// A symlink's target, as it is stored.
    fn read_link(&mut self, dir: StoreDir<'_>, name: &str) -> Result<String, Fault>;

    /// Reports each later change among the directory's entries to `feed`, under the path `shown_as`.
    /// None unless every change will be in the feed by the time that [`flush_changes`] returns.
    fn watch(&mut self, dir: StoreDir<'_>, feed: &Arc<ChangeFeed>, shown_as: &str) -> Option<Watch>;
}

/// A regular file, open for reading.
pub(super) struct StoredFile {
    pub(super) stamp: Stamp,
    pub(super) bytes: Box<dyn FileBytes>,
}

/// The content of a [`StoredFile`].
pub(super) trait FileBytes: Send {
    /// Fills `buffer` from `offset`, and comes short only at the end of the file.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize, Fault>;
}

/// None for an entry that is not there.
pub(super) fn found<T>(result: Result<T, Fault>) -> Result<Option<T>, Fault> {
    match result {
        Err(Fault::Gone) => Ok(None),
        other => other.map(Some),
    }
}
