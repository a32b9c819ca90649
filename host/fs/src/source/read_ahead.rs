//! Lists the directories that a walk is about to enter, on cores that are free.

use std::cmp::Ordering;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Instant;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::select::Cursors;
use super::walk::left_out;
use super::{Approach, Explorer, Seen, Selection, Source};
use crate::door::Closed;
use crate::parallel::{Core, Cores, WORTH_A_THREAD};
use crate::tree::Node;
use crate::{Error, Kind, path};

/// How far helpers may get ahead of the walk, in entries listed. It starts low, for a first page.
const LEAD: std::ops::Range<usize> = 512..65_536;

/// Directories that a helper lists between looks for those that the walk is done with.
const SWEEP_GAP: usize = 16;

/// Apart from the search's helpers, which only wait while the walk is the slower half.
static FOR_LISTING: Cores = Cores::new();

/// A directory, with its own subdirectories under way.
type Listed = Result<Result<(Arc<Node>, Option<Ahead>), Closed>, Error>;

pub(super) struct Slot {
    path: String,
    /// Whoever takes it does the work.
    job: Mutex<Option<(Approach, Cursors)>>,
    result: Mutex<Option<Listed>>,
}

/// The subdirectories of one directory that are under way, by item.
#[derive(Default)]
pub(super) struct Ahead(VecDeque<(usize, Arc<Slot>)>);

impl Ahead {
    pub(super) fn take(&mut self, item: usize) -> Option<Arc<Slot>> {
        while self.0.pop_front_if(|(index, _)| *index < item).is_some() {}
        self.0.pop_front_if(|(index, _)| *index == item).map(|(_, slot)| slot)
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
    source: Arc<Source>,
    selection: Arc<Selection>,
    queue: Mutex<Queue>,
    changed: Condvar,
}

fn weight(listed: &Listed) -> usize {
    if let Ok(Ok((node, _))) = listed { node.items.len() + 1 } else { 1 }
}

impl Shared {
    /// An entry whose hook fails is left for the walk to meet.
    fn schedule(&self, explorer: &mut Explorer, node: &Node, from: usize, at: &Cursors) -> Ahead {
        let dirs =
            node.items.iter().enumerate().skip(from).filter(|(_, item)| item.entry.kind() == Kind::Dir);
        let slots = dirs
            .filter(|(_, item)| left_out(item, self.selection.ignore_rules).is_none())
            .filter_map(|(index, item)| {
                let below = self.selection.interest(at, &item.entry)?.below?;
                let Ok(Seen::Allowed(pass)) = explorer.see(node, item) else { return None };
                let job = Mutex::new(Some((pass.approach().filter(|approach| !approach.is_warm())?, below)));
                let path = path::join(node.scope.path(), item.entry.name());
                Some((index, Arc::new(Slot { path, job, result: Mutex::default() })))
            });
        let ahead = Ahead(slots.collect());
        if !ahead.0.is_empty() {
            self.queue.lock().slots.extend(ahead.0.iter().map(|(_, slot)| Nearest(slot.clone())));
            self.changed.notify_all();
        }
        ahead
    }

    /// Lists a slot's directory and returns it, unless another thread has the job.
    fn run(&self, explorer: &mut Explorer, slot: &Slot) -> Option<Arc<Node>> {
        // Held to the end, so that the walk can wait on it.
        let mut result = slot.result.try_lock()?;
        let (approach, cursors) = slot.job.lock().take()?;
        let listed = explorer.enter(approach, true).map(|entered| {
            let node = entered?;
            let is_passed = self.selection.ignore_rules
                && (node.scope.is_ignored() || node.scope.has_oversized_ignore_file());
            let ahead =
                if is_passed { Ahead::default() } else { self.schedule(explorer, &node, 0, &cursors) };
            Ok((node, Some(ahead)))
        });
        self.queue.lock().listed += weight(&listed);
        Some(result.insert(listed).as_ref().ok()?.as_ref().ok()?.0.clone())
    }

    fn help(&self) {
        let mut explorer = self.source.explorer();
        // Freeing another thread's memory contends for its allocator, so this one frees its own.
        let (mut lent, mut next_sweep) = (Vec::new(), SWEEP_GAP);
        let mut queue = self.queue.lock();
        while !queue.is_over {
            match queue.next() {
                Some(slot) => MutexGuard::unlocked(&mut queue, || {
                    lent.extend(self.run(&mut explorer, &slot));
                    if lent.len() >= next_sweep {
                        lent.retain(|node| Arc::strong_count(node) > 1);
                        next_sweep = 2 * lent.len() + SWEEP_GAP;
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
    pub(super) fn new(source: &Arc<Source>, selection: &Arc<Selection>) -> Self {
        let shared = Shared {
            source: source.clone(),
            selection: selection.clone(),
            queue: Mutex::default(),
            changed: Condvar::new(),
        };
        Self { shared: Arc::new(shared), helpers: Vec::new(), since: Instant::now() }
    }

    /// Starts the helpers once the walk has proved long. True if it did so now.
    pub(super) fn start(&mut self) -> bool {
        if !self.helpers.is_empty() || self.since.elapsed() < 4 * WORTH_A_THREAD {
            return false;
        }
        let spawn = |core: Core| {
            let shared = self.shared.clone();
            let help = move || {
                let _core = core;
                shared.help();
            };
            std::thread::Builder::new().name("transom-walk".into()).spawn(help).ok()
        };
        self.helpers = std::iter::from_fn(|| FOR_LISTING.claim()).take(7).map_while(spawn).collect();
        !self.helpers.is_empty()
    }

    /// Queues the subdirectories that the walk will enter, from the item `from` on.
    pub(super) fn schedule(&self, explorer: &mut Explorer, node: &Node, from: usize, at: &Cursors) -> Ahead {
        if self.helpers.is_empty() {
            Ahead::default()
        } else {
            self.shared.schedule(explorer, node, from, at)
        }
    }

    /// The slot's directory. While a helper has it, this thread lists the next ones.
    pub(super) fn finish(&self, explorer: &mut Explorer, slot: &Slot) -> Listed {
        self.shared.run(explorer, slot);
        while slot.result.is_locked()
            && let Some(other) = { self.shared.queue.lock().next() }
        {
            self.shared.run(explorer, &other);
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
