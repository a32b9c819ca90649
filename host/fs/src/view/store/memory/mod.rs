//! Files that the embedder keeps in memory, as a store.
//!
//! One lock guards the [`Entries`]. An update holds it while it changes them and tells the indexes, so no
//! listing or read sees half of one.

mod entries;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use entries::Entries;
use parking_lot::RwLock;

use super::embedded::{DIR_IDENTITY, normalize};
use super::subscribers::Subscribers;
use super::{
    ChangeFeed, EachEntry, Identity, OpenedDir, Stamp, Store, StoreDir, StoreReader, StoredFile, Watch,
};
use crate::fault::Fault;
use crate::{Cancel, Error, Kind, MemoryBudget, Mount, path};

/// A file, directory or symlink to put in a [`MemoryStore`].
#[derive(Clone, Debug)]
pub struct MemoryEntry {
    kind: Kind,
    /// A file's content, or a symlink's target.
    bytes: Vec<u8>,
    modified: Option<SystemTime>,
}

impl MemoryEntry {
    /// A regular file.
    pub fn file(content: impl Into<Vec<u8>>) -> Self {
        Self { kind: Kind::File, bytes: content.into(), modified: None }
    }

    /// A directory that stays even while it is empty. Any other exists only while something is in it.
    pub fn dir() -> Self {
        Self { kind: Kind::Dir, ..Self::file([]) }
    }

    /// A symlink. It dangles unless its target is relative and stays inside the mount.
    pub fn symlink(target: impl Into<String>) -> Self {
        Self { kind: Kind::Symlink, ..Self::file(target.into()) }
    }

    /// The same entry with this time, rather than that of the update.
    #[must_use]
    pub fn modified(self, time: SystemTime) -> Self {
        Self { modified: Some(time), ..self }
    }
}

/// A tree of files in memory, to [mount](crate::WorkspaceBuilder::mount). Clones share it.
///
/// ```
/// use transom_fs::{MemoryEntry, MemoryStore, Read, WorkspaceBuilder};
///
/// let docs = MemoryStore::new();
/// let workspace = WorkspaceBuilder::default().mount("docs", &docs).open()?;
/// docs.update([("faq/a.md", Some(MemoryEntry::file("text"))), ("old.md", None)])?;
/// assert_eq!(workspace.read(&Read::new("docs/faq/a.md"))?.text, "text");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct MemoryStore(Arc<Shared>);

struct Shared {
    entries: RwLock<Entries>,
    subscribers: Subscribers,
}

impl Default for MemoryStore {
    fn default() -> Self {
        Self::new()
    }
}

impl MemoryStore {
    /// An empty store, whose files count toward the [process's budget](MemoryBudget::for_process).
    pub fn new() -> Self {
        Self::with_budget(&MemoryBudget::for_process())
    }

    /// An empty store, whose files count toward `budget`.
    pub fn with_budget(budget: &MemoryBudget) -> Self {
        Self(Arc::new(Shared {
            entries: RwLock::new(Entries::new(budget)),
            subscribers: Subscribers::default(),
        }))
    }

    /// Puts an entry at each path, or with None removes whatever is at and under it. Removals come first,
    /// and of two changes to one path the later counts. A query that starts afterwards sees them all.
    ///
    /// Nothing changes if a path holds `..` or a NUL, if one would be both a file and a directory, or if the
    /// budget has no room.
    pub fn update<P: AsRef<str>>(
        &self,
        changes: impl IntoIterator<Item = (P, Option<MemoryEntry>)>,
    ) -> Result<(), Error> {
        let checked = |(path, entry): (P, _)| match normalize(path.as_ref())? {
            path if path.is_empty() => {
                Err(Error::invalid_request("path", "it must name an entry of the mount"))
            }
            path => Ok((path, entry)),
        };
        let mut changes = changes.into_iter().map(checked).collect::<Result<BTreeMap<_, _>, _>>()?;
        let mut entries = self.0.entries.write();
        let touched = entries.apply(changes.iter_mut().map(|(path, entry)| (&**path, entry.take())))?;
        self.0.subscribers.report(&touched);
        Ok(())
    }
}

impl From<&MemoryStore> for Mount {
    fn from(store: &MemoryStore) -> Self {
        Self::of_store(store.0.clone())
    }
}

impl Store for Shared {
    fn reader(self: Arc<Self>, _: &Cancel) -> Box<dyn StoreReader> {
        Box::new(MemoryReader { store: self, path: String::new() })
    }
}

struct MemoryReader {
    store: Arc<Shared>,
    /// Reused for each entry's path.
    path: String,
}

impl MemoryReader {
    fn content(&mut self, dir: StoreDir<'_>, name: &str, kind: Kind) -> Result<(Stamp, Arc<Vec<u8>>), Fault> {
        path::set_joined(&mut self.path, dir.path, name);
        let entries = self.store.entries.read();
        let entry = entries.get(&self.path).filter(|entry| entry.stamp.kind == kind).ok_or(Fault::Gone)?;
        Ok((entry.stamp, entry.bytes.clone()))
    }
}

impl StoreReader for MemoryReader {
    fn open_dir(&mut self, path: &str, _: Option<Identity>) -> Result<OpenedDir, Fault> {
        let exists = self.store.entries.read().is_dir(path);
        exists.then_some(OpenedDir { identity: DIR_IDENTITY, version: None }).ok_or(Fault::Gone)
    }

    fn list(&mut self, dir: StoreDir<'_>, each: EachEntry<'_>) -> Result<bool, Fault> {
        // `each` may wait for memory, so it runs without the lock.
        let listed = self.store.entries.read().list(dir.path);
        listed.iter().try_for_each(|(name, kind)| each(name.as_bytes(), *kind)).map(|()| true)
    }

    fn stat(&mut self, dir: StoreDir<'_>, name: &str) -> Result<Stamp, Fault> {
        path::set_joined(&mut self.path, dir.path, name);
        let entries = self.store.entries.read();
        let as_dir = || entries.is_dir(&self.path).then(|| Stamp::fixed(Kind::Dir, DIR_IDENTITY, 0, 0));
        entries.get(&self.path).map(|entry| entry.stamp).or_else(as_dir).ok_or(Fault::Gone)
    }

    fn open(&mut self, dir: StoreDir<'_>, name: &str, _: Option<&Stamp>) -> Result<StoredFile, Fault> {
        self.content(dir, name, Kind::File).map(|(stamp, bytes)| StoredFile { stamp, bytes: Box::new(bytes) })
    }

    fn read_link(&mut self, dir: StoreDir<'_>, name: &str) -> Result<String, Fault> {
        self.content(dir, name, Kind::Symlink).map(|(_, target)| String::from_utf8_lossy(&target).into())
    }

    fn watch(&mut self, dir: StoreDir<'_>, feed: &Arc<ChangeFeed>, shown_as: &str) -> Option<Watch> {
        self.store.subscribers.add(dir, feed, shown_as);
        Some(Arc::new(()))
    }
}
