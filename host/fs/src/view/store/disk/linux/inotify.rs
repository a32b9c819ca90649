//! Change events from inotify.
//!
//! The kernel queues an event before the call that caused it returns, so emptying the queue just before
//! a query misses nothing. Each user may have only so many inotify instances and watches, which editors
//! and build tools need too. So a process has one instance for all its workspaces, and takes a share of
//! the watches.

use std::collections::HashSet;
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::inotify::{self, CreateFlags, Event, ReadFlags, WatchFlags};
use rustix::io::Errno;

use super::{is_local_type, mount_table, proc_path};
use crate::per_process::PerProcess;
use crate::view::store::{ChangeFeed, Changes, Watch};

/// Opens are left out, or each search would fill the queue. A close after writing stands for
/// stores through a mapping, which have no event of their own.
const EVENTS: WatchFlags = WatchFlags::MODIFY
    .union(WatchFlags::CLOSE_WRITE)
    .union(WatchFlags::ATTRIB)
    .union(WatchFlags::CREATE)
    .union(WatchFlags::DELETE)
    .union(WatchFlags::MOVE)
    .union(WatchFlags::ONLYDIR);

/// `FS_CASEFOLD_FL`. In such a directory an event may spell a name otherwise than the listing.
const CASEFOLD: u32 = 0x4000_0000;
/// A writer can refill the queue as fast as it is read. This many reads take in a full one.
const MOST_READS: usize = 1 << 17;
/// The machine's limit on a user's watches, and that of this user namespace.
const WATCH_LIMITS: [&str; 2] =
    ["/proc/sys/fs/inotify/max_user_watches", "/proc/sys/user/max_inotify_watches"];
/// The lowest limit that a kernel sets by default.
const LEAST_WATCH_LIMIT: usize = 8192;
/// A process takes one in so many of its user's watches.
const WATCH_SHARE: usize = 3;
/// How long it makes do with fewer, once its user has run out.
const BACK_OFF: Duration = Duration::from_secs(600);

static INSTANCE: PerProcess<Inotify> = PerProcess::new();

struct Inotify {
    events: OwnedFd,
    mount_table: OwnedFd,
    process: u32,
    table: Mutex<WatchTable>,
}

struct WatchTable {
    /// By watch descriptor. One directory can have several subscribers: an old tree and a new one, two
    /// workspaces, or two paths by a bind mount.
    subscribers: HashMap<i32, Vec<Arc<Subscriber>>>,
    share: usize,
    /// The share, or less since the time given.
    most_watches: usize,
    lowered_at: Option<Instant>,
    /// Directories that hold a mounted file, whose writes are reported elsewhere.
    with_mounted_files: HashSet<PathBuf>,
}

struct Subscriber {
    feed: Arc<ChangeFeed>,
    path: Box<str>,
}

/// Ends a subscription when it is dropped.
struct Subscription {
    inotify: Arc<Inotify>,
    id: i32,
    subscriber: Arc<Subscriber>,
}

/// Watches a directory, if its events can be relied on and a watch can be spared.
pub(in crate::view) fn watch(
    dir: BorrowedFd<'_>,
    host_path: &Path,
    feed: &Arc<ChangeFeed>,
    shown_as: &str,
) -> Option<Watch> {
    let folds_case = || rustix::fs::ioctl_getflags(dir).is_ok_and(|flags| flags.bits() & CASEFOLD != 0);
    if !rustix::fs::fstatfs(dir).is_ok_and(is_local_type) || folds_case() {
        return None;
    }
    let subscriber = Arc::new(Subscriber { feed: feed.clone(), path: shown_as.into() });
    let subscribed = INSTANCE.get_or_make(Inotify::open).and_then(|inotify| {
        let id = inotify.subscribe(dir, host_path, &subscriber)?;
        Ok(Subscription { inotify, id, subscriber })
    });
    if matches!(subscribed, Err(Errno::NOSPC | Errno::MFILE)) {
        feed.lacks_watches.store(true, Relaxed);
    }
    Some(Arc::new(subscribed.ok()?))
}

/// Moves every queued event into the feeds that subscribe to it.
pub(in crate::view) fn flush_changes() {
    INSTANCE.get().inspect(|inotify| inotify.flush());
}

/// Sleeps until an event is queued or the time is up. True for an event.
pub(in crate::view) fn wait_for_changes(timeout: Duration) -> bool {
    match INSTANCE.get() {
        Some(inotify) => is_signalled(&inotify.events, PollFlags::IN, timeout),
        None => {
            std::thread::sleep(timeout);
            false
        }
    }
}

fn is_signalled(fd: &OwnedFd, event: PollFlags, timeout: Duration) -> bool {
    let timeout = Timespec::try_from(timeout).unwrap_or_default();
    poll(&mut [PollFd::new(fd, event)], Some(&timeout)) != Ok(0)
}

fn has_feed(subscribers: &[Arc<Subscriber>], feed: &Arc<ChangeFeed>) -> bool {
    subscribers.iter().any(|subscriber| Arc::ptr_eq(&subscriber.feed, feed))
}

impl Inotify {
    fn open() -> Result<Arc<Self>, Errno> {
        let read_limit = |file| std::fs::read_to_string(file).ok()?.trim().parse::<usize>().ok();
        let limit = WATCH_LIMITS.into_iter().filter_map(read_limit).min().unwrap_or(LEAST_WATCH_LIMIT);
        Ok(Arc::new(Self {
            events: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?,
            mount_table: mount_table::open().ok_or(Errno::NOENT)?,
            process: std::process::id(),
            table: Mutex::new(WatchTable {
                subscribers: HashMap::default(),
                share: limit / WATCH_SHARE,
                most_watches: limit / WATCH_SHARE,
                lowered_at: None,
                with_mounted_files: mount_table::dirs_with_mounted_files(),
            }),
        }))
    }

    /// Gives the watch descriptor. It fails with `NOSPC` where no watch can be spared.
    fn subscribe(
        &self,
        dir: BorrowedFd<'_>,
        host_path: &Path,
        subscriber: &Arc<Subscriber>,
    ) -> Result<i32, Errno> {
        let (mut table, feed) = (self.table.lock(), &subscriber.feed);
        if table.with_mounted_files.contains(host_path) {
            return Err(Errno::NOTSUP);
        }
        if table.lowered_at.take_if(|then| then.elapsed() > BACK_OFF).is_some() {
            table.most_watches = table.share;
        }
        let id = inotify::add_watch(&self.events, proc_path(dir), EVENTS).inspect_err(|&errno| {
            if errno == Errno::NOSPC {
                self.give_back_half(&mut table);
            }
        })?;
        let others = table.subscribers.get(&id);
        let is_new = others.is_none();
        let fits_process = !is_new || table.subscribers.len() < table.most_watches;
        let fits_feed = || {
            others.is_some_and(|others| has_feed(others, feed))
                || feed.watches_left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok()
        };
        if !(fits_process && fits_feed()) {
            if is_new {
                _ = inotify::remove_watch(&self.events, id);
            }
            return Err(Errno::NOSPC);
        }
        table.subscribers.entry(id).or_default().push(subscriber.clone());
        Ok(id)
    }

    /// The user has no watch left, as when several servers run. Keeping all of ours would leave an editor none.
    fn give_back_half(&self, table: &mut WatchTable) {
        let mut ids: Vec<i32> = table.subscribers.keys().copied().collect();
        ids.sort_unstable();
        table.most_watches = table.most_watches.min(ids.len() / 2);
        table.lowered_at = Some(Instant::now());
        for id in &ids[table.most_watches..] {
            _ = inotify::remove_watch(&self.events, *id);
            let mut subscribers = table.subscribers.remove(id).unwrap_or_default();
            while let Some(subscriber) = subscribers.pop() {
                subscriber.feed.report_loss();
                subscriber
                    .feed
                    .watches_left
                    .fetch_add(usize::from(!has_feed(&subscribers, &subscriber.feed)), Relaxed);
            }
        }
    }

    /// The lock is held throughout, so no caller returns while another still holds undelivered events.
    fn flush(&self) {
        let mut table = self.table.lock();
        let mounts_changed = is_signalled(&self.mount_table, PollFlags::PRI, Duration::ZERO);
        if mounts_changed {
            table.with_mounted_files = mount_table::dirs_with_mounted_files();
        }
        if !self.deliver_events(&table) || mounts_changed {
            table.subscribers.values().flatten().for_each(|subscriber| subscriber.feed.report_loss());
        }
    }

    /// False if some changes cannot be known.
    fn deliver_events(&self, table: &WatchTable) -> bool {
        let (mut buffer, mut is_complete) = ([MaybeUninit::uninit(); 16 << 10], true);
        let mut events = inotify::Reader::new(&self.events, &mut buffer);
        for _ in 0..MOST_READS {
            let event = match events.next() {
                Ok(event) => event,
                Err(error) => return is_complete && error == Errno::AGAIN,
            };
            is_complete &= !event.events().intersects(ReadFlags::QUEUE_OVERFLOW | ReadFlags::UNMOUNT);
            for subscriber in table.subscribers.get(&event.wd()).into_iter().flatten() {
                subscriber.feed.report(|changes| add_event(changes, &subscriber.path, &event));
            }
        }
        false
    }
}

fn add_event(changes: &mut Changes, dir: &str, event: &Event<'_>) {
    let flags = event.events();
    match event.file_name().map(|name| name.to_str()) {
        Some(Ok(name)) => {
            // A file that was opened with `O_TMPFILE` goes on being reported as `#INODE` after it is linked.
            changes.written_inodes.extend(name.strip_prefix('#').and_then(|inode| inode.parse::<u64>().ok()));
            let entry = changes.at(dir).touch(name);
            // Asynchronous writes have no event, so a file is not vouched for until its writer closes it.
            if flags.intersects(ReadFlags::CREATE | ReadFlags::MODIFY | ReadFlags::MOVED_TO) {
                entry.may_be_open = Some(true);
            } else if flags.contains(ReadFlags::CLOSE_WRITE) {
                entry.may_be_open = Some(false);
            }
        }
        Some(Err(_)) => changes.at(dir).must_relist = true,
        // A directory below the top of a store also has an event under its name, in its parent.
        None if !dir.contains('/') && flags.contains(ReadFlags::ATTRIB) => changes.at(dir).must_relist = true,
        None => {}
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        // A forked child's copy of the tree must not end its parent's watches.
        if std::process::id() != self.inotify.process {
            return;
        }
        let mut table = self.inotify.table.lock();
        let Some(subscribers) = table.subscribers.get_mut(&self.id) else { return };
        subscribers.retain(|other| !Arc::ptr_eq(other, &self.subscriber));
        let feed = &self.subscriber.feed;
        feed.watches_left.fetch_add(usize::from(!has_feed(subscribers, feed)), Relaxed);
        if subscribers.is_empty() {
            table.subscribers.remove(&self.id);
            _ = inotify::remove_watch(&self.inotify.events, self.id);
        }
    }
}
