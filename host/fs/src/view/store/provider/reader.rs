//! A provider's store as queries and the index read it.
//!
//! The index is given only what queries have fetched, and is told as more arrives. A directory that no query
//! has listed is unreadable to it, so it leaves that to queries. A file that none has read has a stamp that no
//! real content has, and cannot be opened.

use std::sync::Arc;

use super::cache::{Content, Version};
use super::calls::Shared;
use super::listing::{Listed, Listing};
use crate::fault::Fault;
use crate::view::store::embedded::{DIR_IDENTITY, file_identity};
use crate::view::store::{
    ChangeFeed, EachEntry, Identity, OpenedDir, Stamp, Store, StoreDir, StoreReader, StoredFile, Watch,
};
use crate::{Cancel, Kind, limits, path};

/// Stands for each name that cannot be used. It is not UTF-8, so queries report it as a bad name.
const BAD_NAME: &[u8] = b"\xff";

impl Store for Shared {
    fn reader(self: Arc<Self>, cancel: &Cancel) -> Box<dyn StoreReader> {
        Box::new(ProviderReader { store: self, user: User::Query(cancel.clone()) })
    }

    fn index_reader(self: Arc<Self>, _: &Cancel) -> Box<dyn StoreReader> {
        Box::new(ProviderReader { store: self, user: User::Index })
    }

    fn may_block(&self) -> bool {
        true
    }

    fn concurrency(&self) -> usize {
        self.wanted_concurrency()
    }
}

enum User {
    Query(Cancel),
    Index,
}

struct ProviderReader {
    store: Arc<Shared>,
    user: User,
}

fn not_fetched() -> Fault {
    Fault::Unreadable("no query has fetched it from its provider".into())
}

fn stamp(entry: &Listed, version: Version) -> Stamp {
    Stamp::fixed(entry.kind, file_identity(version.digest), version.size, entry.modified)
}

impl ProviderReader {
    fn listing(&self, dir: StoreDir<'_>) -> Result<Arc<Listing>, Fault> {
        match &self.user {
            User::Query(cancel) => self.store.fetch(dir.path, cancel),
            User::Index => self
                .store
                .state
                .lock()
                .cache
                .dir(dir.path)
                .map(|dir| dir.listing.clone())
                .ok_or_else(not_fetched),
        }
    }

    fn content(&self, dir: StoreDir<'_>, name: &str, kind: Kind) -> Result<(Stamp, Arc<Content>), Fault> {
        let (listing, path) = (self.listing(dir)?, path::join(dir.path, name));
        let entry = listing.get(name).filter(|entry| entry.kind == kind).ok_or(Fault::Gone)?;
        let content = match &self.user {
            User::Query(cancel) => self.store.fetch(&path, cancel)?,
            User::Index => {
                let mut state = self.store.state.lock();
                let file = state.cache.file(&path).ok_or_else(not_fetched)?;
                file.is_indexed = file.content.is_some();
                file.content.clone().ok_or_else(not_fetched)?
            }
        };
        Ok((stamp(entry, content.version), content))
    }
}

impl StoreReader for ProviderReader {
    /// The directory above has just listed it, so there is nothing to ask.
    fn open_dir(&mut self, _: &str, _: Option<Identity>) -> Result<OpenedDir, Fault> {
        Ok(OpenedDir { identity: DIR_IDENTITY, version: None })
    }

    fn list(&mut self, dir: StoreDir<'_>, each: EachEntry<'_>) -> Result<bool, Fault> {
        let listing = self.listing(dir)?;
        listing.entries.iter().try_for_each(|entry| each(entry.name.as_bytes(), entry.kind))?;
        (0..listing.bad_names).try_for_each(|_| each(BAD_NAME, Kind::File)).map(|()| true)
    }

    fn stat(&mut self, dir: StoreDir<'_>, name: &str) -> Result<Stamp, Fault> {
        let listing = self.listing(dir)?;
        let entry = listing.get(name).ok_or(Fault::Gone)?;
        let known = self.store.state.lock().cache.file(&path::join(dir.path, name)).map(|file| file.version);
        match (known, &self.user) {
            (None, User::Query(_)) if entry.kind == Kind::File => Ok(self.content(dir, name, Kind::File)?.0),
            _ => Ok(stamp(entry, known.unwrap_or_default())),
        }
    }

    fn kind(&mut self, dir: StoreDir<'_>, name: &str) -> Result<Kind, Fault> {
        self.listing(dir)?.get(name).map(|entry| entry.kind).ok_or(Fault::Gone)
    }

    fn known_kind(&mut self, path: &str) -> Option<Kind> {
        let (dir, name) = path::split(path);
        Some(self.store.state.lock().cache.dir(dir)?.listing.get(name)?.kind)
    }

    fn open(&mut self, dir: StoreDir<'_>, name: &str, known: Option<&Stamp>) -> Result<StoredFile, Fault> {
        // The index opens only configuration without a stamp, and must read that again at each sweep.
        if matches!(self.user, User::Index) && known.is_none() {
            self.store.state.lock().cache.pin(&path::join(dir.path, name));
        }
        let (stamp, content) = self.content(dir, name, Kind::File)?;
        Ok(StoredFile { stamp, bytes: Box::new(content) })
    }

    fn read_link(&mut self, dir: StoreDir<'_>, name: &str) -> Result<String, Fault> {
        let (_, content) = self.content(dir, name, Kind::Symlink)?;
        let is_a_path =
            |target: &&str| (1..=limits::PATH_BYTES.value).contains(&target.len()) && !target.contains('\0');
        str::from_utf8(&content.bytes).ok().filter(is_a_path).map(Into::into).ok_or(Fault::Gone)
    }

    fn watch(&mut self, dir: StoreDir<'_>, feed: &Arc<ChangeFeed>, shown_as: &str) -> Option<Watch> {
        self.store.subscribers.add(dir, feed, shown_as);
        let is_current = self.store.state.lock().cache.dir(dir.path).is_some_and(|dir| !dir.is_outdated);
        is_current.then(|| Arc::new(()) as _)
    }
}
