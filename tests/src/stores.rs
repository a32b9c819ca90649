//! A scratch tree, copied into each kind of store.
//!
//! The tree on the disk stays the original, so that a test describes and changes it in one way for all stores.
//! A copy lacks special files, and only git can hold a name that is not UTF-8.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, RwLock};
use std::time::SystemTime;

use serde_json::json;
use transom::{Kind, MemoryEntry, MemoryStore, Mount, Provider, ProviderEntry, ProviderError, ProviderStore};

use crate::{Tree, git};

/// What a mount can be made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoreKind {
    /// The directory itself.
    Directory,
    /// A [`MemoryStore`].
    Memory,
    /// A [`ProviderStore`].
    Provider,
    /// A commit of a bare repository.
    Revision,
}

pub(crate) struct Entry {
    pub(crate) kind: Kind,
    /// A file's content, or a symlink's target.
    pub(crate) bytes: Vec<u8>,
    modified: SystemTime,
}

pub(crate) type Snapshot = BTreeMap<PathBuf, Entry>;

/// The files, directories and symlinks under `top`, by their paths from it.
pub(crate) fn snapshot(top: &Path) -> Snapshot {
    let (mut entries, mut dirs) = (Snapshot::new(), vec![top.to_owned()]);
    while let Some(dir) = dirs.pop() {
        for path in fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()) {
            let metadata = path.symlink_metadata().unwrap();
            let (kind, bytes) = if metadata.is_file() {
                (Kind::File, fs::read(&path).unwrap())
            } else if metadata.is_symlink() {
                (Kind::Symlink, fs::read_link(&path).unwrap().into_os_string().into_vec())
            } else if metadata.is_dir() {
                dirs.push(path.clone());
                (Kind::Dir, Vec::new())
            } else {
                continue;
            };
            let entry = Entry { kind, bytes, modified: metadata.modified().unwrap() };
            entries.insert(path.strip_prefix(top).unwrap().into(), entry);
        }
    }
    entries
}

impl Entry {
    /// A directory counts as the same whatever happens inside it.
    fn version(&self) -> Option<(&[u8], SystemTime)> {
        (self.kind != Kind::Dir).then_some((&self.bytes, self.modified))
    }

    fn for_memory(&self) -> MemoryEntry {
        match self.kind {
            Kind::Dir => MemoryEntry::dir(),
            Kind::Symlink => MemoryEntry::symlink(str::from_utf8(&self.bytes).unwrap()),
            _ => MemoryEntry::file(&*self.bytes),
        }
        .modified(self.modified)
    }

    fn for_provider(&self, name: &str) -> ProviderEntry {
        match self.kind {
            Kind::Dir => ProviderEntry::dir(name),
            Kind::Symlink => ProviderEntry::symlink(name),
            _ => ProviderEntry::file(name),
        }
        .modified(self.modified)
    }
}

struct SnapshotProvider(Arc<RwLock<Snapshot>>);

impl Provider for SnapshotProvider {
    fn list(&self, dir: &str) -> Result<Vec<ProviderEntry>, ProviderError> {
        let entries = self.0.read().unwrap();
        let inside = entries.iter().filter(|(path, _)| path.parent() == Some(Path::new(dir)));
        Ok(inside.filter_map(|(path, entry)| Some(entry.for_provider(path.file_name()?.to_str()?))).collect())
    }

    fn read(&self, path: &str) -> Result<Vec<u8>, ProviderError> {
        Ok(self.0.read().unwrap().get(Path::new(path)).ok_or("there is no such file")?.bytes.clone())
    }
}

enum Store {
    Directory,
    Memory(MemoryStore),
    Provider(ProviderStore),
    Revision(Tree),
}

/// A directory's entries in a store.
pub struct Stored {
    dir: PathBuf,
    /// What memory or the provider now holds.
    copied: Arc<RwLock<Snapshot>>,
    store: Store,
}

impl Stored {
    /// The name under which tests mount it. No case or twin has an entry or a rule of that name.
    pub const NAME: &str = "mounted";

    /// Copies `dir` into a new store.
    pub fn new(kind: StoreKind, dir: &Path) -> Self {
        let copied = Arc::<RwLock<Snapshot>>::default();
        let store = match kind {
            StoreKind::Directory => Store::Directory,
            StoreKind::Memory => Store::Memory(MemoryStore::new()),
            StoreKind::Provider => Store::Provider(ProviderStore::new(SnapshotProvider(copied.clone()))),
            StoreKind::Revision => {
                let repository = Tree::new(json!({}));
                git::init(repository.path(), &["--bare"]);
                Store::Revision(repository)
            }
        };
        let stored = Self { dir: dir.into(), copied, store };
        stored.catch_up();
        stored
    }

    /// The store, to mount. A revision's is fixed, and so has to be mounted anew after a change.
    pub fn mount(&self) -> Mount {
        match &self.store {
            Store::Directory => self.dir.clone().into(),
            Store::Memory(store) => store.into(),
            Store::Provider(store) => store.into(),
            Store::Revision(repository) => Mount::git(repository.path(), "copy").unwrap(),
        }
    }

    /// Brings the store up to date with the directory, and tells it of no more than has changed.
    pub fn catch_up(&self) {
        match &self.store {
            Store::Directory => {}
            Store::Memory(store) => {
                let (changed, now) = (self.copy_again(), self.copied.read().unwrap());
                // An entry may have changed its kind, so the old one goes first.
                store.update(changed.iter().map(|path| (path, None))).unwrap();
                let entry = |path| now.get(Path::new(path)).map(Entry::for_memory);
                store.update(changed.iter().map(|path| (path, entry(path)))).unwrap();
            }
            Store::Provider(store) => store.changed(self.copy_again()).unwrap(),
            Store::Revision(repository) => git::commit(repository.path(), "copy", &self.dir),
        }
    }

    /// Gives the paths that differ from the last copy.
    fn copy_again(&self) -> BTreeSet<String> {
        let mut now = self.copied.write().unwrap();
        let before = std::mem::replace(&mut *now, snapshot(&self.dir));
        let differs =
            |path: &&PathBuf| before.get(*path).map(Entry::version) != now.get(*path).map(Entry::version);
        before
            .keys()
            .chain(now.keys())
            .filter(differs)
            .filter_map(|path| Some(path.to_str()?.into()))
            .collect()
    }
}
