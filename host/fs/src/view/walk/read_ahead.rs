//! Lists the directories that a walk is about to enter, on cores that are free.
//!
//! It buys up to the number of cores on a walk that only lists, and costs a few threads. Over a store that
//! keeps its readers waiting, there are as many helpers as the store wants. A helper enters a directory by the
//! same [`ViewReader`] call as the walk would, so the result is the same whoever made it.

use std::cmp::Ordering;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Instant;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::selection::{Cursors, Selection};
use super::unchanged;
use crate::parallel::{FOR_WAITING, ThreadPermit, ThreadQuota, WORTH_A_THREAD};
use crate::view::reader::{DirSource, Entered, ViewReader};
use crate::view::session::Session;
use crate::view::tree::Node;
use crate::{Error, Kind, path};

/// How far helpers may get ahead of the walk, in entries listed. It starts low, for a first page.
const LEAD: std::ops::Range<usize> = 512..65_536;

/// Directories that a helper lists between looks for those that the walk is done with.
const SWEEP_GAP: usize = 16;

/// Apart from the search's helpers, which only wait while the walk is the slower half.
static FOR_LISTING: ThreadQuota = ThreadQuota::of_cores();
const MOST_ON_CORES: usize = 7;

/// A directory, with its own subdirectories under way.
type Listed = Result<(Entered, Option<Scheduled>), Error>;

/// A directory that is to be listed, or has been.
pub(super) type Job = Arc<Slot>;

pub(super) struct Slot {
    path: String,
    /// Whoever takes it does the work.
    work: Mutex<Option<(DirSource, Cursors)>>,
    result: Mutex<Option<Listed>>,
}

/// The subdirectories of one directory that are under way, by position.
#[derive(Default)]
pub(super) struct Scheduled(VecDeque<(usize, Arc<Slot>)>);

impl Scheduled {
    pub(super) fn take(&mut self, at: usize) -> Option<Arc<Slot>> {
        while self.0.pop_front_if(|(index, _)| *index < at).is_some() {}
        self.0.pop_front_if(|(index, _)| *index == at).map(|(_, slot)| slot)
    }
}

impl Drop for Scheduled {
    /// Helpers can get a thousand directories deep, which is too many to drop by recursion.
    #[inline]
    fn drop(&mut self) {
        while let Some((_, slot)) = self.0.pop_back() {
            if let Some(Ok((_, Some(mut below)))) =
                Arc::into_inner(slot).and_then(|slot| slot.result.into_inner())
            {
                self.0.append(&mut below.0);
            }
        }
    }
}

/// The first in path order is the greatest.
struct Nearest(Arc<Slot>);

impl Ord for Nearest {
    fn cmp(&self, other: &Self) -> Ordering {
        path::compare(&other.0.path, &self.0.path)
    }
}

impl PartialOrd for Nearest {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Nearest {
    fn eq(&self, other: &Self) -> bool {
        self.0.path == other.0.path
    }
}

impl Eq for Nearest {}

#[derive(Default)]
struct Queue {
    slots: BinaryHeap<Nearest>,
    listed: usize,
    walked: usize,
    is_over: bool,
}

impl Queue {
    fn next(&mut self) -> Option<Arc<Slot>> {
        let has_room = self.listed - self.walked < self.walked.clamp(LEAD.start, LEAD.end);
        has_room.then(|| self.slots.pop())?.map(|nearest| nearest.0)
    }
}

struct Shared {
    session: Session,
    selection: Arc<Selection>,
    queue: Mutex<Queue>,
    changed: Condvar,
}

fn weight(listed: &Listed) -> usize {
    if let Ok((Entered::Open(dir), _)) = listed { dir.node.len() + 1 } else { 1 }
}

impl Shared {
    /// An entry whose hook fails is left for the walk to meet.
    fn schedule(&self, reader: &mut ViewReader, node: &Node, from: usize, cursors: &Cursors) -> Scheduled {
        let dirs = (from..node.len()).filter(|&at| node.entries.at(at).0.kind() == Kind::Dir);
        let jobs = dirs.filter_map(|at| {
            self.selection.interest(cursors, &node.entries.at(at).0).filter(|interest| interest.descends)?;
            let child = reader
                .child(node, at)
                .ok()?
                .filter(|child| child.omission(self.selection.ignore_rules).is_none())?;
            let source =
                DirSource::of(&child).ok().filter(|source| matches!(source, DirSource::Store(..)))?;
            let work = Mutex::new(Some((source, self.selection.cursors_below(cursors, child.name()))));
            Some((at, Arc::new(Slot { path: child.path(), work, result: Mutex::default() })))
        });
        let scheduled = Scheduled(jobs.collect());
        if !scheduled.0.is_empty() {
            self.queue.lock().slots.extend(scheduled.0.iter().map(|(_, slot)| Nearest(slot.clone())));
            self.changed.notify_all();
        }
        scheduled
    }

    /// Lists a slot's directory and returns it, unless another thread has the work.
    fn run(&self, reader: &mut ViewReader, slot: &Slot) -> Option<Arc<Node>> {
        // Held to the end, so that the walk can wait on it.
        let mut result = slot.result.try_lock()?;
        let (source, cursors) = slot.work.lock().take()?;
        let entered = unchanged::enter(reader, source, &self.selection, &cursors);
        let node = if let Ok(Entered::Open(dir)) = &entered { Some(dir.node.clone()) } else { None };
        let scheduled = node.as_ref().map(|node| self.schedule(reader, node, 0, &cursors));
        let listed = result.insert(entered.map(|entered| (entered, scheduled)));
        self.queue.lock().listed += weight(listed);
        node
    }

    fn help(&self) {
        let mut reader = self.session.reader();
        // Freeing another thread's memory contends for its allocator, so this one frees its own.
        let (mut listed_here, mut next_sweep) = (Vec::new(), SWEEP_GAP);
        let mut queue = self.queue.lock();
        while !queue.is_over {
            match queue.next() {
                Some(slot) => MutexGuard::unlocked(&mut queue, || {
                    listed_here.extend(self.run(&mut reader, &slot));
                    if listed_here.len() >= next_sweep {
                        listed_here.retain(|node| Arc::strong_count(node) > 1);
                        next_sweep = 2 * listed_here.len() + SWEEP_GAP;
                    }
                }),
                None => self.changed.wait(&mut queue),
            }
        }
    }
}

pub(super) struct ReadAhead {
    shared: Arc<Shared>,
    helpers: Vec<JoinHandle<()>>,
    since: Instant,
}

impl ReadAhead {
    pub(super) fn new(session: &Session, selection: &Arc<Selection>) -> Self {
        let shared = Shared {
            session: session.clone(),
            selection: selection.clone(),
            queue: Mutex::default(),
            changed: Condvar::new(),
        };
        Self { shared: Arc::new(shared), helpers: Vec::new(), since: Instant::now() }
    }

    /// Starts helpers once the walk has proved long, or its store slow. True if those were the first.
    pub(super) fn start(&mut self) -> bool {
        let (running, waiting) = (self.helpers.len(), self.shared.session.concurrency().saturating_sub(1));
        let (quota, wanted) = match running {
            _ if waiting > 0 => (&FOR_WAITING, waiting),
            0 if self.since.elapsed() >= 4 * WORTH_A_THREAD => (&FOR_LISTING, MOST_ON_CORES),
            _ => return false,
        };
        let spawn = |permit: ThreadPermit| {
            let shared = self.shared.clone();
            let help = move || {
                let _permit = permit;
                shared.help();
            };
            std::thread::Builder::new().name("transom-walk".into()).spawn(help).ok()
        };
        self.helpers.extend((running..wanted).map_while(|_| quota.claim()).map_while(spawn));
        running == 0 && !self.helpers.is_empty()
    }

    /// Queues the subdirectories that the walk will enter, from the position `from` on.
    pub(super) fn schedule(
        &self,
        reader: &mut ViewReader,
        node: &Node,
        from: usize,
        at: &Cursors,
    ) -> Scheduled {
        if self.helpers.is_empty() {
            Scheduled::default()
        } else {
            self.shared.schedule(reader, node, from, at)
        }
    }

    /// The slot's directory. While a helper has it, this thread lists the next ones.
    pub(super) fn finish(&self, reader: &mut ViewReader, slot: &Slot) -> Listed {
        self.shared.run(reader, slot);
        while slot.result.is_locked()
            && let Some(other) = { self.shared.queue.lock().next() }
        {
            self.shared.run(reader, &other);
        }
        let listed = slot.result.lock().take().unwrap_or(Err(Error::Cancelled));
        self.shared.queue.lock().walked += weight(&listed);
        self.shared.changed.notify_all();
        listed
    }
}

impl Drop for ReadAhead {
    fn drop(&mut self) {
        self.shared.queue.lock().is_over = true;
        self.shared.changed.notify_all();
        self.helpers.drain(..).for_each(|helper| _ = helper.join());
    }
}
