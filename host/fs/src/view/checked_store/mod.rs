//! The workspace's stores, reached only with a permit.
//!
//! A [`CheckedStore`] is the one caller of [`StoreReader`] for entries. Each operation takes a permit or a
//! scope, so nothing is opened that the workspace's policy has not allowed, and each listing comes back
//! unjudged and so hidden. A view's own hooks are asked a layer above.
//!
//! A store may find that a directory is no longer the one that was judged. Another may have been moved to
//! its path, with another policy file; or the file system may just have given it a new inode number, as
//! FUSE does. Either way the directory is judged again from the root. If the same policy files are in
//! force, the operation goes on. If not, it fails, and a walk reports the entry as skipped.

mod file;

use std::sync::Arc;

pub(super) use file::CheckedFile;

use super::config::{ConfigFiles, DirConfig, NameSet, StoreLocation, WhatToRead};
use super::root_config::RootConfig;
use super::scope::{DirEntry, DirId, DirPermit, FilePermit, Judged, Scope};
use super::store::{
    ChangeFeed, DiskStore, Identity, Lookup, OpenedDir, Stamp, Store, StoreDir, StoreReader, Watch, found,
};
use crate::fault::{Fault, unless_fatal};
use crate::pattern::Folding;
use crate::{Cancel, Error, Kind, limits, path};

/// How often one operation has its directory judged again before it gives up.
const RETRIES: usize = 3;
/// A listing asks for room each time that it has grown by so many entries.
const ENTRIES_PER_CHARGE: usize = 256;

/// Is told of each further number of entries that a listing holds, and fails to stop it.
pub(super) type MakeRoom<'a> = &'a mut dyn FnMut(usize) -> Result<(), Fault>;

/// A request for a directory's entries.
pub(super) struct Listing<'a> {
    pub(super) make_room: MakeRoom<'a>,
    /// Gives the entries in byte order, if they are known for this version of the directory.
    pub(super) recall: &'a mut dyn FnMut(&Stamp) -> Option<Vec<DirEntry>>,
}

/// A directory that was just entered.
pub(super) struct Opened {
    pub(super) scope: Scope,
    /// In byte order and not yet judged. None unless they were asked for.
    pub(super) entries: Option<Vec<DirEntry>>,
    /// While the directory has this stamp, it has these very entries.
    pub(super) version: Option<Stamp>,
    pub(super) watch: Option<Watch>,
}

/// One thread's access to the stores.
pub(super) struct CheckedStore {
    config: Arc<RootConfig>,
    /// By mount, made when first needed.
    readers: Vec<Option<Box<dyn StoreReader>>>,
    cancel: Cancel,
    is_for_index: bool,
    /// The last directory that was judged again: as it was known, and the identity that it has now.
    renumbered: Option<(DirId, Identity)>,
}

impl CheckedStore {
    pub(super) fn new(config: &Arc<RootConfig>, cancel: &Cancel) -> Self {
        Self {
            config: config.clone(),
            readers: Vec::new(),
            cancel: cancel.clone(),
            is_for_index: false,
            renumbered: None,
        }
    }

    /// Access that never waits for a provider.
    pub(super) fn for_index(config: &Arc<RootConfig>, cancel: &Cancel) -> Self {
        Self { is_for_index: true, ..Self::new(config, cancel) }
    }

    /// Reads a directory's configuration and, with `list`, its entries. With `feed`, the directory is
    /// watched before anything in it is read.
    pub(super) fn enter(
        &mut self,
        permit: DirPermit,
        list: Option<Listing<'_>>,
        feed: Option<&Arc<ChangeFeed>>,
    ) -> Result<Opened, Fault> {
        let too_deep = [(limits::PATH_BYTES, permit.path().len()), (limits::PATH_DEPTH, permit.depth())];
        if let Some((limit, _)) = too_deep.into_iter().find(|(limit, amount)| *amount > limit.value) {
            return Err(Fault::TooLarge(limit));
        }
        let opened = match permit.parent() {
            None => self.open_dir(&permit, None),
            Some(parent) => self.retrying(path::split(permit.path()).0, parent, |this, identity| {
                this.open_dir(&permit, Some(identity))
            }),
        };
        self.read_dir(permit, opened?, list, feed)
    }

    fn open_dir(&mut self, permit: &DirPermit, parent: Option<Identity>) -> Result<OpenedDir, Fault> {
        let mount = &self.config.mounts[permit.mount()];
        if let Some(refusal) = &mount.refusal {
            return Err(refusal.clone());
        }
        let path = mount.store_path(permit.path());
        self.reader(permit.mount()).0.open_dir(path, parent)
    }

    fn read_dir(
        &mut self,
        permit: DirPermit,
        opened: OpenedDir,
        list: Option<Listing<'_>>,
        feed: Option<&Arc<ChangeFeed>>,
    ) -> Result<Opened, Fault> {
        let (reader, config) = self.reader(permit.mount());
        let (mount, absent_names) = (&config.mounts[permit.mount()], &config.memory.absent_names);
        let dir = StoreDir { path: mount.store_path(permit.path()), identity: opened.identity };
        let mut watch = feed.and_then(|feed| reader.watch(dir, feed, permit.path()));
        let version = list.as_ref().and_then(|_| reader.listing_version(dir));
        let listing = list.map(|list| recall_or_list(reader, dir, version, list)).transpose()?;
        let possible = match (&listing, &opened.version) {
            (Some((entries, true)), _) => NameSet::among(entries.iter().map(DirEntry::name)),
            (Some((entries, false)), _) => {
                NameSet::among(entries.iter().map(DirEntry::name)).with_policy_files()
            }
            (None, Some(version)) => absent_names.possible_in(version),
            (None, None) => NameSet::ALL,
        };
        let location = StoreLocation { reader, dir, path: permit.path(), host_top: mount.host_top() };
        let mut files = ConfigFiles::in_store(location, possible);
        let mut own = DirConfig::read(&mut files, permit.what_to_read(), &config.memory.warnings)?;
        if let Some(version) = opened.version.filter(|_| listing.is_none() && files.possible != possible) {
            absent_names.remember(version, files.possible);
        }
        let checkouts = if permit.what_to_read().policy_files { mount.checkouts.clone() } else { Vec::new() };
        for checkout in checkouts {
            let Some((in_checkout, checkout_watch)) = self.read_checkout(checkout, &permit, feed)? else {
                continue;
            };
            own.add_policy_of(in_checkout);
            watch = watch.zip(checkout_watch).map(|both| Arc::new(both) as Watch);
        }
        let mut scope = permit.into_scope(opened.identity, Arc::new(own));
        scope.version = opened.version.filter(|_| listing.is_none()).map(Arc::new);
        let is_exact = matches!(listing, Some((_, true))) && scope.mount_names().next().is_none();
        let entries = listing.map(|(entries, _)| with_mounts(&scope, entries));
        Ok(Opened { scope, entries, version: version.filter(|_| is_exact), watch })
    }

    /// The policy files that a revision's directory has in the checkout. None if the checkout lacks the
    /// directory, and then the watch on its parent reports when it appears.
    fn read_checkout(
        &self,
        checkout: Arc<DiskStore>,
        permit: &DirPermit,
        feed: Option<&Arc<ChangeFeed>>,
    ) -> Result<Option<(DirConfig, Option<Watch>)>, Fault> {
        let (path, mut reader) = (
            self.config.mounts[permit.mount()].store_path(permit.path()),
            checkout.clone().reader(&self.cancel),
        );
        let Some(opened) = found(reader.open_dir(path, None))? else { return Ok(None) };
        let dir = StoreDir { path, identity: opened.identity };
        let watch = feed.and_then(|feed| reader.watch(dir, feed, permit.path()));
        let location =
            StoreLocation { reader: &mut *reader, dir, path: permit.path(), host_top: Some(checkout.path()) };
        let what = WhatToRead { ignore_files: false, ..permit.what_to_read() };
        let config = DirConfig::read(
            &mut ConfigFiles::in_store(location, NameSet::ALL),
            what,
            &self.config.memory.warnings,
        )?;
        Ok(Some((config, watch)))
    }

    /// Whether the directory is known to have just the names that it had when it was entered.
    pub(super) fn has_same_version(&mut self, scope: &Scope) -> bool {
        let Some(version) = &scope.version else { return false };
        let (reader, config) = self.reader(scope.id().mount);
        reader.dir_version(config.mounts[scope.id().mount].store_path(scope.path())) == Some(**version)
    }

    /// The entries of a directory that was entered without them.
    pub(super) fn list(&mut self, scope: &Scope, make_room: MakeRoom<'_>) -> Result<Vec<DirEntry>, Fault> {
        let (entries, _) =
            self.in_dir(scope.path(), scope.id(), |reader, dir| list_sorted(reader, dir, make_room))?;
        Ok(with_mounts(scope, entries))
    }

    /// The entries that a caller's `name` may mean, under their stored names.
    ///
    /// The policy must see the stored name, or another spelling would slip past it on a disk that ignores
    /// case or normal form.
    pub(super) fn lookup(
        &mut self,
        scope: &Scope,
        name: &str,
        make_room: MakeRoom<'_>,
    ) -> Result<Vec<DirEntry>, Fault> {
        let lookup = match scope.mount_names().any(|mount| mount == name) {
            true => Lookup::Exact(Some(Kind::Dir)),
            false => self.in_dir(scope.path(), scope.id(), |reader, dir| reader.lookup(dir, name))?,
        };
        match lookup {
            Lookup::Exact(kind) => {
                Ok(Vec::from_iter(kind.map(|kind| DirEntry::unjudged(name.as_bytes(), kind))))
            }
            Lookup::NeedsListing { opens } => {
                let mut entries = self.list(scope, make_room)?;
                // A spelling that opens and is not stored shows that the disk folds names.
                let folds = opens && entries.iter().all(|entry| entry.name() != name);
                entries.retain(|entry| entry.is_named(name, Folding::new(folds)));
                Ok(entries)
            }
        }
    }

    /// The entry of a name that the directory itself gave, as it is now. A mount has no stamp.
    pub(super) fn reread(
        &mut self,
        scope: &Scope,
        name: &str,
    ) -> Result<Option<(DirEntry, Option<Stamp>)>, Fault> {
        if scope.mount_names().any(|mount| mount == name) {
            return Ok(Some((DirEntry::unjudged(name.as_bytes(), Kind::Dir), None)));
        }
        let stamp = found(self.in_dir(scope.path(), scope.id(), |reader, dir| reader.stat(dir, name)))?;
        Ok(stamp.map(|stamp| (DirEntry::unjudged(name.as_bytes(), stamp.kind), Some(stamp))))
    }

    /// Fails as [`Fault::Gone`] if the entry is no longer of the kind that the policy judged. The file may
    /// yet be a private key, whose size and time are not to be shown.
    pub(super) fn stat(&mut self, permit: &FilePermit) -> Result<Stamp, Fault> {
        let (dir, name) = path::split(permit.path());
        let stamp = self.in_dir(dir, permit.dir(), |reader, dir| reader.stat(dir, name))?;
        if stamp.kind == permit.kind() { Ok(stamp) } else { Err(Fault::Gone) }
    }

    /// As [`Self::stat`], which spares making a path for each file of a directory.
    #[inline]
    pub(super) fn stat_entry(&mut self, entry: Judged<'_>) -> Result<Stamp, Fault> {
        if !entry.is_allowed() {
            return Err(Fault::Gone);
        }
        let scope = entry.scope();
        let stamp = self.in_dir(scope.path(), scope.id(), |reader, dir| reader.stat(dir, entry.name()))?;
        if stamp.kind == entry.kind() { Ok(stamp) } else { Err(Fault::Gone) }
    }

    /// Whether the entry `name` has this stamp. The policy need not have judged it, so nothing more is told.
    #[inline]
    pub(super) fn has_stamp(&mut self, scope: &Scope, name: &str, stamp: &Stamp) -> Result<bool, Error> {
        Ok(unless_fatal(self.in_dir(scope.path(), scope.id(), |reader, dir| reader.stat(dir, name)))?
            == Ok(*stamp))
    }

    /// Opens a regular file. `known` is its stamp, where the index vouches for that.
    pub(super) fn open(&mut self, permit: &FilePermit, known: Option<&Stamp>) -> Result<CheckedFile, Fault> {
        if permit.kind() != Kind::File {
            return Err(Fault::Gone);
        }
        let (dir, name) = path::split(permit.path());
        self.in_dir(dir, permit.dir(), |reader, dir| reader.open(dir, name, known)).map(CheckedFile::new)
    }

    pub(super) fn read_link(&mut self, permit: &FilePermit) -> Result<String, Fault> {
        let (dir, name) = path::split(permit.path());
        self.in_dir(dir, permit.dir(), |reader, dir| reader.read_link(dir, name))
    }

    #[inline]
    fn reader(&mut self, mount: usize) -> (&mut dyn StoreReader, &RootConfig) {
        if self.readers.len() <= mount {
            self.readers.resize_with(mount + 1, || None);
        }
        let open = || {
            let store = self.config.mounts[mount].store.clone();
            if self.is_for_index { store.index_reader(&self.cancel) } else { store.reader(&self.cancel) }
        };
        (&mut **self.readers[mount].get_or_insert_with(open), &self.config)
    }

    /// Runs `operate` in the directory at `path`, which was judged as `id`.
    #[inline]
    fn in_dir<T>(
        &mut self,
        path: &str,
        id: DirId,
        mut operate: impl FnMut(&mut dyn StoreReader, StoreDir<'_>) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.retrying(path, id, |this, identity| {
            let (reader, config) = this.reader(id.mount);
            operate(reader, StoreDir { path: config.mounts[id.mount].store_path(path), identity })
        })
    }

    /// Runs `attempt` with the directory's identity, and again with its new one if it turns out to have one.
    #[inline]
    fn retrying<T>(
        &mut self,
        path: &str,
        id: DirId,
        mut attempt: impl FnMut(&mut Self, Identity) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let renumbered = self.renumbered.filter(|(known_as, _)| *known_as == id);
        let mut identity = renumbered.map_or(id.identity, |(_, identity)| identity);
        for _ in 0..RETRIES {
            match attempt(self, identity) {
                Err(Fault::Replaced) => identity = self.judge_again(path, id)?,
                result => return result,
            }
        }
        attempt(self, identity)
    }

    /// The identity of the directory that is now at `path`, if the same policy is in force there as in `id`.
    #[cold]
    fn judge_again(&mut self, path: &str, id: DirId) -> Result<Identity, Fault> {
        // A fresh reader holds no handle that could lead to a directory which has since been moved away.
        self.readers[id.mount] = None;
        let mut scope = self.enter_once(self.config.root_permit().without_ignore_rules())?;
        for name in path::names(path) {
            self.cancel.check()?;
            scope = self.enter_once(scope.permit_for_name(name)?.ok_or(Fault::Replaced)?)?;
        }
        if scope.id().policy_digest != id.policy_digest {
            return Err(Fault::Replaced);
        }
        self.renumbered = Some((id, scope.id().identity));
        Ok(scope.id().identity)
    }

    fn enter_once(&mut self, permit: DirPermit) -> Result<Scope, Fault> {
        let opened = self.open_dir(&permit, permit.parent().map(|parent| parent.identity))?;
        Ok(self.read_dir(permit, opened, None, None)?.scope)
    }
}

/// As [`list_sorted`], with no system call if the entries of this version are known.
fn recall_or_list(
    reader: &mut dyn StoreReader,
    dir: StoreDir<'_>,
    version: Option<Stamp>,
    Listing { make_room, recall }: Listing<'_>,
) -> Result<(Vec<DirEntry>, bool), Fault> {
    let Some(entries) = version.as_ref().and_then(recall) else { return list_sorted(reader, dir, make_room) };
    make_room(entries.iter().map(|entry| room_for(entry.name().as_bytes())).sum())?;
    Ok((entries, true))
}

/// A long name takes the memory of several entries.
fn room_for(name: &[u8]) -> usize {
    1 + name.len() / (2 * size_of::<DirEntry>())
}

/// The entries in byte order, and whether the listing is known to lack none.
fn list_sorted(
    reader: &mut dyn StoreReader,
    dir: StoreDir<'_>,
    make_room: MakeRoom<'_>,
) -> Result<(Vec<DirEntry>, bool), Fault> {
    let mut entries = Vec::with_capacity(32);
    let mut uncharged = 0;
    let is_exact = reader.list(dir, &mut |name, kind| {
        entries.push(DirEntry::unjudged(name, kind));
        uncharged += room_for(name);
        if uncharged >= ENTRIES_PER_CHARGE { make_room(std::mem::take(&mut uncharged)) } else { Ok(()) }
    })?;
    make_room(uncharged)?;
    entries.sort_unstable_by(|a, b| a.name().cmp(b.name()));
    // A rename during the listing can show a name twice.
    entries.dedup_by(|a, b| a.name() == b.name() && !a.has_bad_name() && !b.has_bad_name());
    Ok((entries, is_exact))
}

/// Puts the mounts among the root's entries, over any of the same name.
fn with_mounts(scope: &Scope, mut entries: Vec<DirEntry>) -> Vec<DirEntry> {
    if scope.mount_names().next().is_some() {
        entries.retain(|entry| scope.mount_names().all(|mount| mount != entry.name()));
        entries.extend(scope.mount_names().map(|mount| DirEntry::unjudged(mount.as_bytes(), Kind::Dir)));
        entries.sort_by(|a, b| a.name().cmp(b.name()));
    }
    entries
}
