//! Change events from inotify. An event is queued before the call that caused it returns, so
//! draining the queue just before a query misses nothing.

use std::collections::HashSet;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use super::Changes;
use crate::door::mounts;
use crate::tree::Watch;

/// Opens are left out, or each search would fill the queue. A close after writing stands for
/// stores through a mapping, which have no event of their own.
const EVENTS: WatchFlags = WatchFlags::MODIFY
    .union(WatchFlags::CLOSE_WRITE)
    .union(WatchFlags::ATTRIB)
    .union(WatchFlags::CREATE)
    .union(WatchFlags::DELETE)
    .union(WatchFlags::MOVE)
    .union(WatchFlags::ONLYDIR);

/// File systems that only this kernel changes: ext4, XFS, Btrfs, tmpfs, overlayfs, F2FS, bcachefs, ramfs.
const LOCAL: [u32; 8] =
    [0xef53, 0x5846_5342, 0x9123_683e, 0x0102_1994, 0x794c_7630, 0xf2f5_2010, 0xca45_1a4e, 0x8584_58f6];
/// `FS_CASEFOLD_FL`. In such a directory an event may spell a name otherwise than the listing.
const CASEFOLD: u32 = 0x4000_0000;
/// A writer can refill the queue as fast as it is read. This many reads take in a full one.
const MOST_READS: usize = 1 << 17;

pub(super) struct Watcher {
    inotify: OwnedFd,
    mounts: OwnedFd,
    most: usize,
    process: u32,
    watched: Mutex<Watched>,
}

#[derive(Default)]
struct Watched {
    /// One directory can stand at several paths: in an old tree and a new one, or by a bind mount.
    paths: HashMap<i32, Vec<Arc<str>>>,
    /// Directories that hold a mounted file, whose writes are reported elsewhere.
    with_mounted_files: HashSet<PathBuf>,
}

struct Guard {
    watcher: Arc<Watcher>,
    id: i32,
    path: Arc<str>,
}

impl Drop for Guard {
    fn drop(&mut self) {
        let mut watched = self.watcher.watched.lock();
        let paths = watched.paths.entry(self.id).or_default();
        paths.retain(|path| !Arc::ptr_eq(path, &self.path));
        if paths.is_empty() {
            watched.paths.remove(&self.id);
            // A forked child's copy of the tree must not end its parent's watches.
            if std::process::id() == self.watcher.process {
                _ = inotify::remove_watch(&self.watcher.inotify, self.id);
            }
        }
    }
}

fn is_signalled(fd: &OwnedFd, event: PollFlags, timeout: Duration) -> bool {
    let timeout = Timespec::try_from(timeout).unwrap_or_default();
    poll(&mut [PollFd::new(fd, event)], Some(&timeout)) != Ok(0)
}

impl Watcher {
    pub(super) fn new(most: usize) -> Option<Arc<Self>> {
        let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        let mounts = mounts::open_table()?;
        let watched = Watched { with_mounted_files: mounts::dirs_with_mounted_files(), ..Watched::default() };
        Some(Arc::new(Self {
            inotify,
            mounts,
            most,
            watched: Mutex::new(watched),
            process: std::process::id(),
        }))
    }

    /// Watches the directory at `path` under `root`, if its events can be relied on.
    pub(super) fn watch(self: &Arc<Self>, dir: BorrowedFd<'_>, root: &Path, path: &str) -> Option<Watch> {
        let is_local = LOCAL.contains(&(rustix::fs::fstatfs(dir).ok()?.f_type as u32));
        if !is_local || rustix::fs::ioctl_getflags(dir).is_ok_and(|flags| flags.bits() & CASEFOLD != 0) {
            return None;
        }
        let mut watched = self.watched.lock();
        if !watched.with_mounted_files.is_empty() && watched.with_mounted_files.contains(&root.join(path)) {
            return None;
        }
        let id =
            inotify::add_watch(&self.inotify, format!("/proc/self/fd/{}", dir.as_raw_fd()), EVENTS).ok()?;
        if watched.paths.len() >= self.most && !watched.paths.contains_key(&id) {
            _ = inotify::remove_watch(&self.inotify, id);
            return None;
        }
        let path = Arc::<str>::from(path);
        watched.paths.entry(id).or_default().push(path.clone());
        Some(Arc::new(Guard { watcher: self.clone(), id, path }))
    }

    /// Adds every queued event to `changes`. False if some changes cannot be known.
    pub(super) fn drain(&self, changes: &mut Changes) -> bool {
        let mut watched = self.watched.lock();
        let mut is_whole = !is_signalled(&self.mounts, PollFlags::PRI, Duration::ZERO);
        if !is_whole {
            watched.with_mounted_files = mounts::dirs_with_mounted_files();
        }
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut events = inotify::Reader::new(&self.inotify, &mut buffer);
        for _ in 0..MOST_READS {
            let event = match events.next() {
                Ok(event) => event,
                Err(error) => return is_whole && error == Errno::AGAIN,
            };
            is_whole &= !event.events().intersects(ReadFlags::QUEUE_OVERFLOW | ReadFlags::UNMOUNT);
            for path in watched.paths.get(&event.wd()).into_iter().flatten() {
                match event.file_name().map(|name| name.to_str()) {
                    Some(Ok(name)) => changes.at(path).touch(name),
                    Some(Err(_)) => changes.at(path).is_unlisted = true,
                    // Any other directory's parent gets an event with its name.
                    None => {
                        changes.is_unlisted |= path.is_empty() && event.events().contains(ReadFlags::ATTRIB)
                    }
                }
            }
        }
        false
    }

    /// Sleeps until an event is queued or the time is up. True for an event.
    pub(super) fn wait(&self, timeout: Duration) -> bool {
        is_signalled(&self.inotify, PollFlags::IN, timeout)
    }
}
