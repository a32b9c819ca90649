//! A directory that a guest is reading, one name at a time.
//!
//! The names are fetched once. Before any is given out, the listing's stamp must be current; see
//! [`freshness`](super::freshness). If it is not, the view is asked for the digest of the policy in
//! that directory. Only if that has changed is the directory listed again, to drop what is now hidden.

use std::sync::Arc;

use transom_fs::{Files, Kind};
use wasmtime::component::Resource;
use wasmtime_wasi::p2::FsResult;
use wasmtime_wasi::p2::bindings::filesystem::types::{self, DirectoryEntry, DirectoryEntryStream, ErrorCode};

use super::FileSystem;
use super::descriptor::{descriptor_type, effort, join, parent, retype};
use super::freshness::Stamp;
use crate::access::Effort;
use crate::allowance::Share;

/// What the host holds for each entry besides its name.
const ENTRY_BYTES: usize = 32;
/// So many of its subdirectories are remembered after a listing, which no allowance then counts.
const MOST_SUBDIRS: usize = 256;

pub(super) struct Listing {
    pub(super) dir: Arc<str>,
    /// In byte order. An entry that has gone leaves a gap, so that the others keep their positions.
    entries: Vec<Option<(String, Kind)>>,
    next: usize,
    policy: u64,
    checked: Stamp,
    _share: Share,
}

/// What the view gave for a directory.
pub(super) struct Names {
    entries: Vec<(String, Kind)>,
    /// The digest of the policy that let them through.
    policy: u64,
    has_denied_dir: bool,
}

impl Names {
    /// `files` has just listed them.
    pub(super) fn new(entries: Vec<(String, Kind)>, files: &Files) -> Self {
        Self {
            entries,
            policy: files.last_policy_digest(),
            has_denied_dir: files.last_listing_has_denied_dir(),
        }
    }
}

impl Listing {
    /// The entries at `position` and after it, each with its own position.
    pub(super) fn entries_from(&self, position: usize) -> impl Iterator<Item = (usize, &str, Kind)> {
        let rest = self.entries.get(position..).unwrap_or_default().iter().zip(position..self.entries.len());
        rest.filter_map(|(entry, position)| entry.as_ref().map(|(name, kind)| (position, &**name, *kind)))
    }

    fn keep_only(&mut self, visible: &[(String, Kind)]) {
        for entry in &mut self.entries {
            entry.take_if(|(name, _)| visible.binary_search_by(|(other, _)| other.cmp(name)).is_err());
        }
    }
}

impl FileSystem<'_> {
    async fn list(&mut self, dir: Arc<str>) -> FsResult<(Names, Stamp)> {
        self.ask_stamped(Effort::Unbounded, dir, |files, dir| Ok(Names::new(files.read_dir(dir)?, files)))
            .await
    }

    /// `dir` is a handle's own path.
    pub(super) async fn open_listing(&mut self, dir: Arc<str>) -> FsResult<Listing> {
        let now = self.stamp();
        let just_opened = self.access.freshness.recent().take_dir_at(&dir, now);
        self.access.freshness.recent().lists_what_it_opens =
            just_opened.is_some() && self.access.sees_every_event();
        if let Some(listing) = just_opened.and_then(|opened| opened.listing) {
            return Ok(listing);
        }
        let (names, checked) = self.list(dir.clone()).await?;
        self.new_listing(dir, names, checked)
    }

    pub(super) fn new_listing(&self, dir: Arc<str>, names: Names, checked: Stamp) -> FsResult<Listing> {
        let Names { entries, policy, has_denied_dir } = names;
        let bytes: usize = entries.iter().map(|(name, _)| name.len() + ENTRY_BYTES).sum();
        let _share = self.access.allowance.take(dir.len() + bytes, || self.access.memory_budget())?;
        if self.access.sees_every_event() && !has_denied_dir {
            let subdirs =
                entries.iter().filter(|(_, kind)| *kind == Kind::Dir).map(|(name, _)| join(&dir, name));
            // Only short paths are kept, so that they take little memory and none is past a limit.
            let subdirs = subdirs.take(MOST_SUBDIRS).filter(|path| effort(path) == Effort::Slight);
            self.access.freshness.recent().subdirs = Some((checked, subdirs.collect()));
        }
        Ok(Listing {
            dir,
            entries: entries.into_iter().map(Some).collect(),
            next: 0,
            policy,
            checked,
            _share,
        })
    }

    /// The listing, once it is known to hold nothing that the policy now hides.
    pub(super) async fn current_listing(&mut self, handle: &Resource<Listing>) -> FsResult<&mut Listing> {
        let (listing, now) = (self.table.get(handle)?, self.stamp());
        let is_confirmed_by_stat = || {
            self.access.freshness.recent().stat.as_ref().is_some_and(|stat| {
                let is_entry = stat.metadata.path != "." && parent(&stat.metadata.path) == &*listing.dir;
                is_entry && stat.stamp == now && stat.parent_policy == listing.policy
            })
        };
        let checked = match listing.checked == now || is_confirmed_by_stat() {
            true => now,
            false => self.check_listing(handle).await?,
        };
        let listing = self.table.get_mut(handle)?;
        listing.checked = checked;
        Ok(listing)
    }

    async fn check_listing(&mut self, handle: &Resource<Listing>) -> FsResult<Stamp> {
        let listing = self.table.get(handle)?;
        let (dir, policy) = (listing.dir.clone(), listing.policy);
        let digest = self.ask_stamped(effort(&dir), dir.clone(), Files::policy_digest).await;
        let (visible, checked) = match digest {
            Ok((current, checked)) if current == policy => return Ok(checked),
            Ok(_) => self.list(dir).await?,
            // A directory that is now hidden has no more entries, just as one that was deleted.
            Err(error) if error.downcast_ref() == Some(&ErrorCode::NoEntry) => {
                (Names { entries: Vec::new(), policy, has_denied_dir: false }, self.stamp())
            }
            Err(error) => return Err(error),
        };
        let listing = self.table.get_mut(handle)?;
        listing.keep_only(&visible.entries);
        listing.policy = visible.policy;
        Ok(checked)
    }
}

impl types::HostDirectoryEntryStream for FileSystem<'_> {
    async fn read_directory_entry(
        &mut self,
        handle: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        let listing = self.current_listing(&retype(&handle)).await?;
        let Some((position, name, kind)) = listing.entries_from(listing.next).next() else { return Ok(None) };
        let (entry, path) =
            (DirectoryEntry { type_: descriptor_type(kind), name: name.into() }, join(&listing.dir, name));
        listing.next = position + 1;
        self.access.freshness.recent().listed = Some(path);
        Ok(Some(entry))
    }

    fn drop(&mut self, handle: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        Ok(self.table.delete::<Listing>(retype(&handle)).map(drop)?)
    }
}
