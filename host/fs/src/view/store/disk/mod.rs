//! A directory on the host, as a store.
//!
//! The directory is opened once. Every entry under it is then reached from that handle by calls that
//! follow no symlink, so swapping a directory for a link leads nowhere. `calls` has the system calls
//! that every Unix has, and `platform` the faster ones of the system that we are built for.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "stores make the system calls")]

pub(super) mod calls;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other_unix.rs")]
mod platform;
mod root;

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;

pub(super) use platform::is_local;
pub(in crate::view) use platform::{flush_changes, wait_for_changes};
pub(in crate::view) use root::DiskStore;

use super::{
    ChangeFeed, EachEntry, Identity, Lookup, OpenedDir, Stamp, Store, StoreDir, StoreReader, StoredFile,
    Watch, found,
};
use crate::fault::Fault;
use crate::{Cancel, path};

impl Store for DiskStore {
    fn reader(self: Arc<Self>, _: &Cancel) -> Box<dyn StoreReader> {
        Box::new(DiskReader { store: self, current: None, above: None, last_shortcut: String::new() })
    }
}

/// It keeps the last directory open, and at most its parent too, so a deep tree cannot use up descriptors.
struct DiskReader {
    store: Arc<DiskStore>,
    current: Option<OpenDir>,
    /// Where each name of a path takes a system call: the path and handle of the directory that holds `current`.
    above: Option<(String, OwnedFd)>,
    /// The directory of the last file that was opened by its whole path.
    last_shortcut: String,
}

struct OpenDir {
    path: String,
    fd: OwnedFd,
    /// As of opening, or of the start of its watch.
    stamp: Stamp,
    /// Listing moves a handle's position, so a second listing needs a new handle.
    was_listed: bool,
}

impl DiskReader {
    /// Opens whatever directory is at `path` now.
    fn open_any(&mut self, path: &str) -> Result<&mut OpenDir, Fault> {
        let parent = path::split(path).0;
        if self.store.portable && !parent.is_empty() && self.above.as_ref().is_none_or(|(at, _)| at != parent)
        {
            let fd = match self.current.take_if(|at| at.path == parent) {
                Some(at) => at.fd,
                None => self.open_from_nearest(parent)?,
            };
            self.above = Some((parent.into(), fd));
        }
        let fd = self.open_from_nearest(path)?;
        let stamp = Stamp::from(rustix::fs::fstat(&fd)?);
        Ok(self.current.insert(OpenDir { path: path.into(), fd, stamp, was_listed: false }))
    }

    fn open_from_nearest(&self, path: &str) -> Result<OwnedFd, Fault> {
        let current = self.current.iter().map(|at| (&at.path, &at.fd));
        let mut held = current.chain(self.above.iter().map(|(at, fd)| (at, fd)));
        let below = held.find_map(|(at, fd)| Some((fd.as_fd(), path::strip_dir(path, at)?)));
        let (from, rest) = below.unwrap_or((self.store.fd.as_fd(), path));
        calls::open_dir(from, rest, self.store.portable)
    }

    /// Opens the very directory that was judged, unless it is open already.
    fn reopen(&mut self, dir: StoreDir<'_>, to_list: bool) -> Result<&mut OpenDir, Fault> {
        let will_do = |at: &OpenDir| {
            at.path == dir.path && at.stamp.identity == dir.identity && !(to_list && at.was_listed)
        };
        if !self.current.as_ref().is_some_and(will_do) {
            self.open_any(dir.path)?;
        }
        // The wrong handle is not kept, or paths below it would go on being opened from it.
        if self.current.take_if(|at| at.stamp.identity != dir.identity).is_some() {
            self.above = None;
        }
        self.current.as_mut().ok_or(Fault::Replaced)
    }

    fn handle(&mut self, dir: StoreDir<'_>) -> Result<BorrowedFd<'_>, Fault> {
        if dir.path.is_empty() { Ok(self.store.fd.as_fd()) } else { Ok(self.reopen(dir, false)?.fd.as_fd()) }
    }

    /// The index leaves few files of a directory, and opening the directory first would cost as much
    /// again. A whole path does not show which directory it passed through, so the file must be the very
    /// one that was judged and indexed.
    fn open_by_whole_path(&mut self, dir: &str, name: &str, known: &Stamp) -> Option<StoredFile> {
        let is_at_hand = self.last_shortcut == dir || self.current.as_ref().is_some_and(|at| at.path == dir);
        if is_at_hand || self.store.portable {
            return None;
        }
        dir.clone_into(&mut self.last_shortcut);
        let fd = platform::open_beneath(self.store.fd.as_fd(), &path::join(dir, name), calls::READ)?.ok()?;
        calls::regular_file(fd).ok().filter(|file| file.stamp == *known)
    }
}

impl StoreReader for DiskReader {
    fn open_dir(&mut self, path: &str, parent: Option<Identity>) -> Result<OpenedDir, Fault> {
        let opened = self.open_any(path)?;
        let stamp = opened.stamp;
        // The top directory cannot be replaced, since its handle is held.
        if let Some(parent) = parent.filter(|_| path.contains('/'))
            && calls::stat(opened.fd.as_fd(), "..")?.identity != parent
        {
            (self.current, self.above) = (None, None);
            return Err(Fault::Replaced);
        }
        let has_reliable_times = self.store.is_local && stamp.identity.0 == self.store.identity.0;
        let version = (has_reliable_times && stamp.is_settled()).then_some(stamp);
        Ok(OpenedDir { identity: stamp.identity, version })
    }

    /// The caller has just checked each directory above, so the path leads through no symlink.
    fn dir_version(&mut self, path: &str) -> Option<Stamp> {
        calls::stat(self.store.fd.as_fd(), if path.is_empty() { "." } else { path }).ok()
    }

    fn list(&mut self, dir: StoreDir<'_>, each: EachEntry<'_>) -> Result<bool, Fault> {
        let portable = self.store.portable;
        let opened = self.reopen(dir, true)?;
        opened.was_listed = true;
        let is_settled = opened.stamp.is_settled();
        calls::list(opened.fd.as_fd(), portable, each)?;
        Ok(is_settled && Stamp::from(rustix::fs::fstat(&opened.fd)?) == opened.stamp)
    }

    fn listing_version(&mut self, dir: StoreDir<'_>) -> Option<Stamp> {
        let is_reliable = self.store.has_dir_times && dir.identity.0 == self.store.identity.0;
        Some(self.reopen(dir, true).ok()?.stamp).filter(|stamp| is_reliable && stamp.is_settled())
    }

    fn stat(&mut self, dir: StoreDir<'_>, name: &str) -> Result<Stamp, Fault> {
        calls::stat(self.handle(dir)?, name)
    }

    /// A disk may ignore case. Trying the name in its other case shows cheaply that this one does not.
    fn lookup(&mut self, dir: StoreDir<'_>, name: &str) -> Result<Lookup, Fault> {
        let dir = self.handle(dir)?;
        let stamp = found(calls::stat(dir, name))?;
        let swapped = swap_case(name);
        // The entry must not have moved meanwhile, or that is why the other spelling was not found.
        let keeps_case =
            || calls::stat(dir, &swapped) == Err(Fault::Gone) && calls::stat(dir, name).ok() == stamp;
        Ok(if name.is_ascii() && (stamp.is_none() || swapped == name || keeps_case()) {
            Lookup::Exact(stamp.map(|stamp| stamp.kind))
        } else {
            Lookup::NeedsListing { opens: stamp.is_some() }
        })
    }

    fn open(&mut self, dir: StoreDir<'_>, name: &str, known: Option<&Stamp>) -> Result<StoredFile, Fault> {
        match known.and_then(|known| self.open_by_whole_path(dir.path, name, known)) {
            Some(file) => Ok(file),
            None => calls::open_file(self.handle(dir)?, name),
        }
    }

    fn read_link(&mut self, dir: StoreDir<'_>, name: &str) -> Result<String, Fault> {
        rustix::fs::readlinkat(self.handle(dir)?, name, Vec::new())?.into_string().map_err(|_| Fault::Gone)
    }

    fn watch(&mut self, dir: StoreDir<'_>, feed: &Arc<ChangeFeed>, shown_as: &str) -> Option<Watch> {
        let host_path =
            (self.store.uses_events && feed.takes_watches).then(|| self.store.path.join(dir.path))?;
        let opened = self.reopen(dir, false).ok()?;
        let watch = platform::watch(opened.fd.as_fd(), &host_path, feed, shown_as)?;
        // A change from just before the watch began has no event, so the version must show it.
        opened.stamp = rustix::fs::fstat(&opened.fd).ok()?.into();
        Some(watch)
    }
}

fn swap_case(name: &str) -> String {
    let swap = |c: char| if c.is_ascii_lowercase() { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() };
    name.chars().map(swap).collect()
}
