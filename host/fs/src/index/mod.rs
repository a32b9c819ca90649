//! A warm copy of the tree, and a content index that rules out blocks of files.
//!
//! Before each query the tree catches up with the kernel's change events. Catching up only
//! forgets: a changed file is scanned until the [`keeper`] thread has indexed it again. Whenever
//! events may have been missed, the tree *lapses*: queries then list directories from the disk,
//! and trust what the index knows of a file only if its `stat` is unchanged.

mod candidates;
mod changes;
mod fill;
mod grow;
mod keeper;
mod plan;
mod reclaim;
mod segment;
mod signature;
#[cfg_attr(not(target_os = "linux"), path = "no_watch.rs")]
mod watch;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::{Duration, Instant};

pub(crate) use candidates::{Candidates, Span};
use changes::Changes;
use grow::Grower;
use parking_lot::Mutex;
use segment::Segment;
use watch::Watcher;

use crate::door::{Doorway, Outside};
use crate::regex::Need;
use crate::tree::Node;
use crate::{Cancel, Error};

/// Catching up holds the lock and obeys no caller's deadline. Past this much processor time the
/// tree lapses instead. The time on the clock would make a busy machine lapse, and so get busier.
const CATCH_UP_TIME: Duration = Duration::from_millis(100);
/// How often a query that waits for the lock checks its own deadline.
const WAIT_CHECK: Duration = Duration::from_millis(5);

/// The index at one moment. Later changes copy what they touch, so a query needs no lock.
#[derive(Clone)]
pub(crate) struct Snapshot {
    pub(crate) root: Arc<Node>,
    /// False once the tree has lapsed.
    pub(crate) is_current: bool,
    /// Counts the times that all ids were given anew.
    pub(crate) numbering: u64,
    /// Every id is less.
    pub(crate) ids: u32,
    outside: Arc<Outside>,
    segments: Arc<[Arc<Segment>]>,
}

impl Snapshot {
    /// The blocks that may hold a match.
    pub(crate) fn candidates(&self, need: &Need, multiline: bool) -> Candidates {
        Candidates::new(&plan::plan(need, multiline), &self.segments)
    }
}

/// How much the index may take.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub(crate) bytes: usize,
    pub(crate) watches: usize,
}

pub(crate) struct Index(Arc<Shared>);

struct Shared {
    doorway: Arc<Doorway>,
    budget: Budget,
    watcher: Option<Arc<Watcher>>,
    state: Mutex<State>,
    next_id: AtomicU32,
    is_ready: AtomicBool,
    stop: Cancel,
    /// A forked child shares the kernel's event queue, and must leave it alone.
    process: u32,
}

#[derive(Default)]
struct State {
    tree: Option<Snapshot>,
    /// While a new tree is built: the changes that it may not have seen.
    missed: Option<Changes>,
    /// Counts the times that events were lost or the workspace's hooks refreshed.
    lapses: u64,
    last_change: Option<Instant>,
}

impl State {
    fn lapse(&mut self) {
        self.lapses += 1;
        self.tree.iter_mut().for_each(|tree| tree.is_current = false);
    }
}

impl Index {
    /// Starts building in the background.
    pub(crate) fn start(doorway: Arc<Doorway>, budget: Budget, portable: bool) -> std::io::Result<Self> {
        let shared = Arc::new(Shared {
            doorway,
            budget,
            watcher: (!portable).then(|| Watcher::new(budget.watches)).flatten(),
            state: Mutex::default(),
            next_id: AtomicU32::new(1),
            is_ready: AtomicBool::new(false),
            stop: Cancel::new(),
            process: std::process::id(),
        });
        let kept = shared.clone();
        std::thread::Builder::new()
            .name("transom-index".into())
            .stack_size(16 << 20)
            .spawn(move || keeper::keep(&kept))?;
        Ok(Self(shared))
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.0.is_ready.load(Ordering::Acquire)
    }

    /// The surroundings and the tree, with every change made before this call.
    pub(crate) fn snapshot(&self, cancel: &Cancel) -> Result<(Arc<Outside>, Option<Snapshot>), Error> {
        if std::process::id() != self.0.process {
            return Ok((self.0.doorway.current()?, None));
        }
        let mut state = loop {
            match self.0.state.try_lock_for(WAIT_CHECK) {
                Some(state) => break state,
                None => cancel.check()?,
            }
        };
        let outside = self.0.catch_up(&mut state, Changes::default())?;
        let tree = state.tree.clone().filter(|tree| tree.outside.has_same_root(&outside));
        Ok((outside, tree))
    }

    /// Has every entry judged again.
    pub(crate) fn rejudge(&self) {
        self.0.state.lock().lapse();
    }
}

impl Drop for Index {
    fn drop(&mut self) {
        self.0.stop.cancel();
    }
}

impl Shared {
    /// Applies `changes` and all that the kernel has reported. The lock makes the two one step.
    fn catch_up(&self, state: &mut State, mut changes: Changes) -> Result<Arc<Outside>, Error> {
        let outside = self.doorway.current()?;
        let is_whole = self.watcher.as_ref().is_none_or(|watcher| watcher.drain(&mut changes));
        if !is_whole
            || state
                .tree
                .as_ref()
                .is_some_and(|tree| tree.is_current && !tree.outside.has_same_root(&outside))
        {
            state.lapse();
        }
        if let Some(missed) = &mut state.missed {
            missed.merge(&changes);
        }
        let Some(tree) = state.tree.as_mut().filter(|tree| tree.is_current) else { return Ok(outside) };
        changes.add_probed(&tree.root);
        let rescope = !Arc::ptr_eq(&tree.outside, &outside);
        if rescope || !changes.is_empty() {
            let mut grower =
                Grower::new(self, &outside, &self.stop.clone().with_processor_time(CATCH_UP_TIME));
            tree.is_current = grower.update_root(&mut tree.root, &changes, rescope).unwrap_or(false);
            (tree.outside, tree.ids) = (outside.clone(), self.next_id.load(Ordering::Relaxed));
            state.last_change = Some(Instant::now());
        }
        Ok(outside)
    }
}
