//! One commit of a git repository, as a store.
//!
//! The repository is not trusted. gix parses its objects and inflates them, but every file is opened and read
//! here, since gix's object database follows symlinks and alternates, and maps packs into memory, where a
//! truncated one would end the process. Nothing in a repository is ever run.
//!
//! | Module | Job |
//! |---|---|
//! | `dir` | Opens files below a git directory, through no symlink |
//! | `repository` | Finds the repository of a directory, and reads its references |
//! | `objects` | Reads loose and packed objects, in bounded memory |
//! | `revision` | Turns what the operator wrote into a commit |
//! | `tree`, `blob` | A directory's entries, and a file's bytes |
//!
//! Trees are read when a query first enters them, so opening costs the same for any size of repository.
//! No message or identity is made from an object's id, since a tree's id depends on its hidden entries.

mod blob;
mod dir;
mod objects;
mod repository;
mod revision;
mod tree;

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use blob::Blob;
use gix_hash::ObjectId;
use objects::Objects;
use repository::{Repository, WorkTrees};
use tree::{Entry, EntryKind, Tree};

use super::{
    ChangeFeed, EachEntry, Identity, OpenedDir, Stamp, Store, StoreDir, StoreReader, StoredFile, Watch,
};
use crate::budget::cache::Cache;
use crate::fault::Fault;
use crate::{Cancel, Kind, MemoryBudget, path};

const CACHED_TREE_BYTES: usize = 32 << 20;
/// A history can be made to have no end, so finding the revision has a deadline.
const TIME_TO_OPEN: Duration = Duration::from_secs(30);

/// The tree of one commit, or a directory of it.
pub(in crate::view) struct GitStore {
    objects: Objects,
    trees: Arc<Cache<ObjectId, Tree>>,
    top: Arc<Tree>,
    /// The commit's time, in nanoseconds since 1970.
    time: i128,
    /// Makes an identity of a path.
    identities: [foldhash::quality::RandomState; 2],
    work_trees: WorkTrees,
    /// The part of the commit that is served.
    subdirectory: String,
}

impl GitStore {
    /// Serves what `revision` holds of `dir`. It fails if a directory of the revision that lies above `dir`
    /// holds one of `policy_files`, whose rules would be lost.
    pub(crate) fn open(dir: &Path, revision: &str, policy_files: &[&str]) -> Result<Self, String> {
        let cancel = &Cancel::new().with_timeout(TIME_TO_OPEN);
        let repository = Repository::find(dir)?;
        let objects = Objects::open(&repository.common, repository.hash).map_err(cause)?;
        let commit = revision::resolve(&repository, &objects, revision, cancel).map_err(cause)?;
        let mut top = Tree::read(&objects, commit.tree, cancel).map_err(cause)?;
        for dir in path::ancestry(&repository.subdirectory).filter(|dir| !dir.is_empty()) {
            let (above, name) = path::split(dir);
            if let Some(file) = policy_files.iter().find(|file| top.holds_in_any_case(file)) {
                let file = path::join(above, file);
                return Err(format!("the revision's {file} lies above it; mount the directory of that file"));
            }
            top = match top.subtree(name).and_then(|id| Tree::read(&objects, id, cancel)) {
                Err(Fault::Gone) => return Err(format!("the revision has no directory {dir}")),
                other => other.map_err(cause)?,
            };
        }
        Ok(Self {
            objects,
            trees: Cache::new(CACHED_TREE_BYTES),
            top: Arc::new(top),
            time: i128::from(commit.seconds) * 1_000_000_000,
            identities: Default::default(),
            work_trees: repository.work_trees,
            subdirectory: repository.subdirectory,
        })
    }

    fn tree(&self, id: ObjectId, cancel: &Cancel) -> Result<Arc<Tree>, Fault> {
        if let Some(tree) = self.trees.get(&id) {
            return Ok(tree);
        }
        let tree = Arc::new(Tree::read(&self.objects, id, cancel)?);
        self.trees.insert(id, &tree);
        Ok(tree)
    }

    fn identity(&self, dir: &str, name: &str) -> Identity {
        self.identities.each_ref().map(|hasher| hasher.hash_one((dir, name))).into()
    }

    fn stamp(&self, dir: StoreDir<'_>, name: &str, kind: Kind, size: u64) -> Stamp {
        Stamp::fixed(kind, self.identity(dir.path, name), size, self.time)
    }
}

impl Store for GitStore {
    fn checkouts(&self, served: &[PathBuf]) -> Vec<PathBuf> {
        self.work_trees.checkouts(&self.subdirectory, served)
    }

    fn use_budget(&self, budget: &MemoryBudget) {
        self.objects.use_budget(budget);
        self.trees.give_way_in(budget);
    }

    fn reader(self: Arc<Self>, cancel: &Cancel) -> Box<dyn StoreReader> {
        Box::new(GitReader {
            path: String::new(),
            tree: self.top.clone(),
            store: self,
            cancel: cancel.clone(),
        })
    }
}

/// It keeps the last directory at hand.
struct GitReader {
    store: Arc<GitStore>,
    cancel: Cancel,
    path: String,
    tree: Arc<Tree>,
}

impl GitReader {
    fn tree_at(&mut self, path: &str) -> Result<&Tree, Fault> {
        if path != self.path {
            let below = path::strip_dir(path, &self.path).map(|rest| (&self.tree, rest));
            let (from, rest) = below.unwrap_or((&self.store.top, path));
            let enter = |tree: Arc<Tree>, name| self.store.tree(tree.subtree(name)?, &self.cancel);
            self.tree = path::names(rest).try_fold(from.clone(), enter)?;
            path.clone_into(&mut self.path);
        }
        Ok(&self.tree)
    }

    fn entry(&mut self, dir: StoreDir<'_>, name: &str) -> Result<Entry, Fault> {
        self.tree_at(dir.path)?.find(name).ok_or(Fault::Gone)
    }

    fn blob(&mut self, dir: StoreDir<'_>, name: &str, kind: EntryKind) -> Result<Blob, Fault> {
        let entry = Some(self.entry(dir, name)?).filter(|entry| entry.kind == kind).ok_or(Fault::Gone)?;
        Blob::open(&self.store, entry.id, &self.cancel)
    }
}

impl StoreReader for GitReader {
    fn open_dir(&mut self, path: &str, _: Option<Identity>) -> Result<OpenedDir, Fault> {
        self.tree_at(path)?;
        let (dir, name) = path::split(path);
        Ok(OpenedDir { identity: self.store.identity(dir, name), version: None })
    }

    fn list(&mut self, dir: StoreDir<'_>, each: EachEntry<'_>) -> Result<bool, Fault> {
        self.tree_at(dir.path)?.entries().try_for_each(|(name, kind)| each(name, kind.into()))?;
        Ok(true)
    }

    fn stat(&mut self, dir: StoreDir<'_>, name: &str) -> Result<Stamp, Fault> {
        let kind = self.entry(dir, name)?.kind;
        let size = match kind {
            EntryKind::File => return Ok(self.open(dir, name, None)?.stamp),
            EntryKind::Symlink => self.blob(dir, name, kind)?.size(),
            EntryKind::Dir | EntryKind::Submodule => 0,
        };
        Ok(self.store.stamp(dir, name, kind.into(), size))
    }

    /// The tree alone tells, so an entry whose object is missing is still found.
    fn kind(&mut self, dir: StoreDir<'_>, name: &str) -> Result<Kind, Fault> {
        self.tree_at(dir.path)?.find(name).map(|entry| entry.kind.into()).ok_or(Fault::Gone)
    }

    fn open(&mut self, dir: StoreDir<'_>, name: &str, _: Option<&Stamp>) -> Result<StoredFile, Fault> {
        let blob = self.blob(dir, name, EntryKind::File)?.unless_lfs_pointer()?;
        Ok(StoredFile { stamp: self.store.stamp(dir, name, Kind::File, blob.size()), bytes: Box::new(blob) })
    }

    fn read_link(&mut self, dir: StoreDir<'_>, name: &str) -> Result<String, Fault> {
        self.blob(dir, name, EntryKind::Symlink)?.link_target()
    }

    /// A commit never changes.
    fn watch(&mut self, _: StoreDir<'_>, _: &Arc<ChangeFeed>, _: &str) -> Option<Watch> {
        Some(Arc::new(()))
    }
}

fn unreadable(cause: impl Into<Arc<str>>) -> Fault {
    Fault::Unreadable(cause.into())
}

fn corrupt(what: &str) -> Fault {
    unreadable(format!("the repository has a corrupt {what}"))
}

/// A fault as the operator is told of it.
fn cause(fault: Fault) -> String {
    match fault {
        Fault::Unreadable(cause) => cause.to_string(),
        Fault::Gone => "a part of the repository is missing, or is a symlink".into(),
        Fault::Forbidden => "the operating system refuses a part of the repository".into(),
        other => other.at("").to_string(),
    }
}
