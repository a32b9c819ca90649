//! Decides when an answer from the view may be carried over into the guest's next call.
//!
//! Three operations take a guest several calls. A listing takes two to start and one for each name, and a
//! walk then asks again what each subdirectory is. `stat` takes one for the inode number and one for the rest,
//! and reading a small file takes four. Asking the view at every one of those calls would make a walk several
//! times slower. So the answer is kept with a [`Stamp`], and each later call checks that the stamp is still current.
//!
//! The stamp changes when a hook is refreshed. It also changes at every event by which the guest
//! could learn that anything has happened: a call on a stream, a clock, the view or the embedder, an
//! interruption, or the start of a new run. While there is none, the guest cannot tell its calls from a single
//! one that took place at the time of the first. After one, the view is asked again, which finds a changed
//! policy file too.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use transom_fs::{KnownDirs, Metadata};

use super::listing::Listing;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp {
    pub(super) events: u64,
    pub(super) refreshes: u64,
}

/// One guest's count of events, and the last things that it was told.
#[derive(Default)]
pub(crate) struct Freshness {
    events: AtomicU64,
    recent: Mutex<Recent>,
    /// The view checks these itself at each use, so they need no stamp.
    known_dirs: Mutex<KnownDirs>,
}

#[derive(Default)]
pub(super) struct Recent {
    pub(super) stat: Option<RecentStat>,
    pub(super) file: Option<RecentFile>,
    pub(super) dir: Option<RecentDir>,
    /// Whether the guest listed the last directory that it opened, at once. It then likely lists the next too.
    pub(super) lists_what_it_opens: bool,
    /// Some of the subdirectories in the last listing, by their paths in byte order.
    pub(super) subdirs: Option<(Stamp, Vec<String>)>,
    /// The path of the entry that a listing gave last, until its inode number is asked for.
    pub(super) listed: Option<String>,
}

pub(super) struct RecentStat {
    pub(super) stamp: Stamp,
    /// The path as the guest spelled it, until the second half of its `stat` has been answered.
    pub(super) asked: Option<String>,
    pub(super) followed_links: bool,
    pub(super) metadata: Metadata,
    /// The digest of the policy in the entry's directory. It lets a guest stat each entry of a
    /// listing without the listing being checked a second time for each.
    pub(super) parent_policy: u64,
}

/// The file that was opened last.
pub(super) struct RecentFile {
    pub(super) stamp: Stamp,
    /// Its handle's own path, which is shared by no other handle.
    pub(super) path: Arc<str>,
    pub(super) metadata: Metadata,
    /// All of it, if it is small.
    pub(super) bytes: Option<Vec<u8>>,
}

/// The directory that was opened last.
pub(super) struct RecentDir {
    pub(super) stamp: Stamp,
    /// Its handle's own path, which is shared by no other handle.
    pub(super) path: Arc<str>,
    /// None unless it was listed as it was opened.
    pub(super) listing: Option<Listing>,
}

impl RecentFile {
    pub(super) fn read(&self, offset: u64, most: usize) -> Option<Vec<u8>> {
        let rest = self.bytes.as_ref()?.get(usize::try_from(offset).ok()?..)?;
        Some(rest[..rest.len().min(most)].into())
    }
}

impl Recent {
    /// The file of the handle that has `path`, if it was opened last and nothing has happened since.
    pub(super) fn file_at(&mut self, path: &Arc<str>, now: Stamp) -> Option<&mut RecentFile> {
        self.file.as_mut().filter(|file| Arc::ptr_eq(&file.path, path) && file.stamp == now)
    }

    /// As [`Self::file_at`], for a directory.
    pub(super) fn take_dir_at(&mut self, path: &Arc<str>, now: Stamp) -> Option<RecentDir> {
        self.dir.take().filter(|dir| Arc::ptr_eq(&dir.path, path) && dir.stamp == now)
    }

    /// Whether the last listing showed a directory at this real location, and nothing has happened since.
    pub(super) fn has_subdir(&self, path: &str, now: Stamp) -> bool {
        self.subdirs.as_ref().is_some_and(|(stamp, paths)| {
            *stamp == now && paths.binary_search_by(|known| known.as_str().cmp(path)).is_ok()
        })
    }
}

impl Freshness {
    /// For the start and the end of a run.
    pub(crate) fn forget(&self) {
        self.note_event();
        (*self.recent(), *self.known_dirs()) = Default::default();
    }

    pub(super) fn known_dirs(&self) -> MutexGuard<'_, KnownDirs> {
        self.known_dirs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn note_event(&self) {
        self.events.fetch_add(1, Relaxed);
    }

    pub(super) fn events(&self) -> u64 {
        self.events.load(Relaxed)
    }

    pub(super) fn recent(&self) -> MutexGuard<'_, Recent> {
        self.recent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
