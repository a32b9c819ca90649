//! What a provider has answered, within a share of the memory budget.
//!
//! Listings and each file's [`Version`] stay until the embedder names them. Content is dropped, oldest
//! first, when there is no room; the version then still shows that what the index learnt holds. If the
//! listings and versions alone fill the room, everything is forgotten.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::listing::Listing;
use crate::view::store::embedded::keys_under;
use crate::{Charge, Error, Kind, MemoryBudget, Purpose, path};

/// A cache takes at most one part in so many of the budget.
const BUDGET_SHARE: usize = 8;
/// Roughly what the record of a directory or a file takes, besides its path.
const RECORD_BYTES: usize = 256;

/// Tells one content of a file from another.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Version {
    pub(super) size: u64,
    pub(super) digest: u64,
}

/// A file's bytes, which count toward the budget for as long as the cache or a query holds them.
pub(super) struct Content {
    pub(super) bytes: Vec<u8>,
    pub(super) version: Version,
    pub(super) _charge: Charge,
}

impl AsRef<[u8]> for Content {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

pub(super) struct CachedDir {
    pub(super) listing: Arc<Listing>,
    /// Queries must list it again. Until then the index keeps it unwatched, and so loses nothing under it.
    pub(super) is_outdated: bool,
    /// The positions of the entries that may have gone.
    doubted: BTreeSet<usize>,
}

pub(super) struct CachedFile {
    pub(super) version: Version,
    pub(super) content: Option<Arc<Content>>,
    /// Whether the index got the content when it last asked. If not, it is told when that arrives.
    pub(super) is_indexed: bool,
    /// Whether the index needs it as configuration, so that its content is never dropped.
    is_pinned: bool,
    /// Its key in the order of eviction.
    number: u64,
}

pub(super) struct Cache {
    dirs: BTreeMap<String, CachedDir>,
    files: BTreeMap<String, CachedFile>,
    /// The files whose content may be dropped, oldest first.
    evictable: BTreeMap<u64, String>,
    next_number: u64,
    content_bytes: usize,
    /// For all but the content.
    charge: Charge,
    budget: MemoryBudget,
}

fn record_bytes(path: &str) -> usize {
    RECORD_BYTES + 2 * path.len()
}

/// Takes out the entries at and under `path`.
pub(super) fn remove_tree<T>(map: &mut BTreeMap<String, T>, path: &str) -> Vec<(String, T)> {
    if path.is_empty() {
        return std::mem::take(map).into_iter().collect();
    }
    let keys: Vec<_> = map.range(keys_under(path)).map(|(key, _)| key.clone()).chain([path.into()]).collect();
    keys.iter().filter_map(|key| map.remove_entry(key)).collect()
}

impl Cache {
    pub(super) fn new(budget: &MemoryBudget) -> Self {
        let (dirs, files, evictable) = Default::default();
        let (charge, budget) = (budget.charge(Purpose::Kept), budget.clone());
        Self { dirs, files, evictable, next_number: 0, content_bytes: 0, charge, budget }
    }

    pub(super) fn dir(&self, path: &str) -> Option<&CachedDir> {
        self.dirs.get(path)
    }

    pub(super) fn file(&mut self, path: &str) -> Option<&mut CachedFile> {
        self.files.get_mut(path)
    }

    /// Keeps a file's content, now or when it next arrives, until the file is named as changed.
    pub(super) fn pin(&mut self, path: &str) {
        if let Some(file) = self.files.get_mut(path) {
            file.is_pinned = true;
            self.evictable.remove(&file.number);
        }
    }

    /// Fails if there is no room for it.
    pub(super) fn insert_dir(&mut self, path: &str, listing: &Arc<Listing>) -> Result<(), Error> {
        self.reserve(record_bytes(path) + listing.bytes())?;
        let dir = CachedDir { listing: listing.clone(), is_outdated: false, doubted: BTreeSet::new() };
        if let Some(earlier) = self.dirs.insert(path.into(), dir) {
            self.release_dir(path, &earlier);
        }
        Ok(())
    }

    /// Keeps the content too if there is room. Gives the path that the index can now learn more of, if any.
    pub(super) fn insert_file<'a>(
        &mut self,
        path: &'a str,
        content: &Arc<Content>,
    ) -> Result<Option<&'a str>, Error> {
        self.reserve(record_bytes(path))?;
        let (version, size) = (content.version, content.bytes.len());
        let earlier = self.files.remove(path).inspect(|earlier| self.release_file(path, earlier));
        let is_pinned = earlier.as_ref().is_some_and(|earlier| earlier.is_pinned);
        let is_indexed = earlier.is_some_and(|earlier| earlier.is_indexed && earlier.version == version);
        let content = self.make_room(size).then(|| content.clone());
        self.next_number += 1;
        if content.is_some() {
            self.content_bytes += size;
            self.evictable.extend((!is_pinned).then(|| (self.next_number, path.into())));
        }
        let file = CachedFile { version, content, is_indexed, is_pinned, number: self.next_number };
        self.files.insert(path.into(), file);
        Ok((!is_indexed).then(|| if is_pinned { path::split(path).0 } else { path }))
    }

    /// Drops the oldest content. False if there is none to drop.
    pub(super) fn evict_one(&mut self) -> bool {
        let Some((_, path)) = self.evictable.pop_first() else { return false };
        let content = self.files.get_mut(&path).and_then(|file| file.content.take());
        self.content_bytes -= content.map_or(0, |content| content.bytes.len());
        true
    }

    /// Forgets all at and under `path`, and marks the listings above it that may now be wrong. Gives the
    /// highest path that is affected.
    ///
    /// The embedder names only the file when a directory comes with its first file or goes with its last.
    /// So the doubt spreads upward until it meets a directory that has some entry which was not named.
    pub(super) fn forget<'a>(&mut self, path: &'a str) -> &'a str {
        remove_tree(&mut self.dirs, path).iter().for_each(|(path, dir)| self.release_dir(path, dir));
        remove_tree(&mut self.files, path).iter().for_each(|(path, file)| self.release_file(path, file));
        let (mut entry, mut highest, mut is_in_doubt) = (path, path, true);
        while !entry.is_empty() {
            let (parent, name) = path::split(entry);
            is_in_doubt = self.dirs.get_mut(parent).is_none_or(|dir| {
                let at = dir.listing.position(name);
                if !is_in_doubt && at.is_some_and(|at| dir.listing.entries[at].kind == Kind::Dir) {
                    return false;
                }
                (dir.is_outdated, highest) = (true, parent);
                dir.doubted.extend(at);
                dir.doubted.len() == dir.listing.entries.len()
            });
            entry = parent;
        }
        highest
    }

    fn room(&self) -> usize {
        self.budget.limit() / BUDGET_SHARE
    }

    /// Drops content until `more` bytes fit. False if they do not.
    fn make_room(&mut self, more: usize) -> bool {
        let Some(for_content) = self.room().checked_sub(self.charge.bytes() + more) else { return false };
        while self.content_bytes > for_content && self.evict_one() {}
        self.content_bytes <= for_content
    }

    fn reserve(&mut self, bytes: usize) -> Result<(), Error> {
        if !self.make_room(bytes) {
            return Err(Error::LimitExceeded {
                limit: "bytes kept for one provider",
                value: self.room() as u64,
            });
        }
        loop {
            match self.charge.try_grow(bytes) {
                Err(_) if self.evict_one() => {}
                result => return result,
            }
        }
    }

    fn release_dir(&mut self, path: &str, dir: &CachedDir) {
        self.charge.set(self.charge.bytes() - record_bytes(path) - dir.listing.bytes());
    }

    fn release_file(&mut self, path: &str, file: &CachedFile) {
        self.evictable.remove(&file.number);
        self.content_bytes -= file.content.as_ref().map_or(0, |content| content.bytes.len());
        self.charge.set(self.charge.bytes() - record_bytes(path));
    }
}
