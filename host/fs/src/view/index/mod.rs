//! A copy of the tree in memory, and a content index that rules out blocks of files.
//!
//! The index only ever says where a match cannot be. It does not know who is asking: it holds what the
//! workspace's own policy allows, and each view's hooks are asked afterwards.
//!
//! # An example
//!
//! Say that `a.c` has 30 KiB and `b.c` 2 KiB. Indexing cuts `a.c` at line ends into blocks 0 and 1, and
//! gives `b.c` block 2. Each block gets a *signature* of 16,384 bits, in which each run of three and of four
//! bytes in the block sets the bit that it hashes to.
//!
//! Now someone greps for `spin_\w+lock`. Every match must hold `spin_` and `lock`, so `plan` asks for the
//! bits of `spi`, `pin`, `in_`, `spin`, `pin_`, `loc`, `ock` and `lock`. A `segment` stores signatures one
//! row for each bit, so `candidates` reads just those eight rows and ANDs them. Say that only block 1 has
//! them all. The walk skips `b.c`, and any directory whose range of blocks lacks block 1. The search opens
//! `a.c`, reads only the bytes of block 1, and runs the real matcher on them.
//!
//! Then `b.c` is saved. Before the next query the index *catches up*: it takes the event from its feed, and
//! forgets what it knew of `b.c`. Queries scan that file until the `indexer` has given it a new block in a
//! new segment. Block 2 is now waste, and `reclaim` drops a segment once enough of it is.
//!
//! # When events cannot be trusted
//!
//! If events may have been lost, or catching up would take too long, the tree is *stale* until it has been
//! rebuilt. Queries then list directories from the store, and trust what the index knows of a file only if
//! its stamp is unchanged. A directory that cannot be watched is always treated so. Its `earlier` copy spares the
//! listing too, if the directory's own stamp is unchanged.
//!
//! A large directory that appears, as by a move, is *deferred*: it alone is stale until the next rebuild.
//!
//! # On disk
//!
//! A `saved` index is a stale tree that any process can read, one directory at a time. The indexer starts from
//! it and renews it (`saving`), and a process with no indexer uses it as it is (`slot`).

mod candidates;
mod earlier;
mod fill;
mod indexer;
mod kept_text;
mod layout;
mod memory;
mod plan;
mod reclaim;
mod replacements;
mod saved;
mod saving;
mod scheduler;
mod segment;
mod signature;
mod slot;
mod tree_builder;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

pub(super) use candidates::Candidates;
pub(super) use earlier::EarlierDir;
use indexer::Indexer;
use memory::IndexMemory;
use parking_lot::Mutex;
pub(super) use saved::SavedIndex;
use scheduler::Job;
use segment::{BLOCK_BYTES, Segment, end_of, saved_blocks};
use serde::Serialize;
pub use slot::IndexSaved;
pub(super) use slot::{IndexOptions, IndexSlot, IndexState};
use tree_builder::TreeBuilder;

use super::root_config::{RootConfig, RootConfigLoader};
use super::store::{CacheDir, ChangeFeed, Changes, flush_changes};
use super::tree::{Marks, Node};
use crate::regex::RequiredLiterals;
use crate::{Cancel, Error};

/// Catching up holds the lock and obeys no caller's deadline. Past this much processor time the tree goes
/// stale instead. The time on the clock would make a busy machine go stale, and so get busier.
const CATCH_UP_TIME: Duration = Duration::from_secs(1);
/// How often a query that waits for the lock checks its own deadline.
const WAIT_CHECK: Duration = Duration::from_millis(5);

/// The index at one moment. Later changes copy what they touch, so a query needs no lock.
#[derive(Clone)]
pub(super) struct Snapshot {
    pub(super) root: Arc<Node>,
    /// False once the tree is stale.
    pub(super) is_current: bool,
    /// Whether catching up has deferred some directory.
    has_deferred: bool,
    pub(super) ids: IdRange,
    config: Arc<RootConfig>,
    segments: Arc<[Arc<Segment>]>,
}

/// The ids that a tree may hold.
#[derive(Clone, Copy)]
pub(super) struct IdRange {
    /// Counts the times that all ids were given anew.
    pub(super) numbering: u64,
    /// Every id of each kind is less.
    pub(super) entries: u32,
    pub(super) subtrees: u32,
}

impl IndexState {
    /// The blocks that may hold a match. None with no index.
    pub(super) fn candidates(&self, required: &RequiredLiterals, multiline: bool) -> Option<Candidates> {
        let among = |segments: &[_]| Candidates::new(&plan::plan(required, multiline), segments);
        Some(match &self.snapshot {
            Some(snapshot) => among(&snapshot.segments),
            None => among(&[Arc::new(Segment::saved(self.saved.clone()?))]),
        })
    }
}

impl Snapshot {
    /// The saved index that some of the signatures are read from.
    fn saved(&self) -> Option<&SavedIndex> {
        self.segments.first()?.saved_index()
    }

    fn needs_rebuild(&self) -> bool {
        !self.is_current || self.has_deferred
    }

    fn is_on_disk(&self, dir: &Node) -> bool {
        self.config.mounts[dir.scope().id().mount].host_top().is_some()
    }

    fn bytes(&self) -> usize {
        let totals = self.root.totals();
        let blocks = end_of(&self.segments) - saved_blocks(&self.segments);
        totals.tree_bytes + totals.text_bytes + blocks as usize * BLOCK_BYTES
    }
}

/// How much of a workspace its index covers. What it does not cover is scanned, so answers are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct IndexCoverage {
    /// The directories that it holds. Ignored, hidden and denied ones are never among them.
    pub directories: usize,
    /// Those whose changes are reported to it. The files of the rest are checked by `stat` for each query.
    pub watched: usize,
    /// The files in those directories.
    pub files: usize,
    /// Those that it has read.
    pub indexed: usize,
    /// About how much memory it takes. What it reads from a saved index is not counted.
    pub bytes: usize,
    /// Whether it left directories or files out for lack of memory.
    pub out_of_memory: bool,
}

impl std::fmt::Display for IndexCoverage {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { directories, watched, files, indexed, .. } = self;
        write!(
            out,
            "{watched} of {directories} directories are watched, and {indexed} of {files} files indexed"
        )
    }
}

/// A workspace's index. Dropping it stops the work in the background.
pub(super) struct Index {
    shared: Arc<Shared>,
    _job: Arc<Job>,
}

/// What queries and the [`Indexer`] share.
struct Shared {
    loader: Arc<RootConfigLoader>,
    memory: IndexMemory,
    cache: Option<CacheDir>,
    feed: Arc<ChangeFeed>,
    state: Mutex<State>,
    next_entry_id: AtomicU32,
    next_subtree_id: AtomicU32,
    /// The files that the fill under way has read, which the tree does not show yet.
    files_read: AtomicUsize,
    is_ready: AtomicBool,
    /// Set while someone waits for the index, so that it need not give way to other work.
    is_awaited: AtomicBool,
    /// Set when a query has changed the tree, so that the indexer takes a turn.
    was_changed: AtomicBool,
    stop: Cancel,
    /// A forked child gets no events and has no indexer, so it must not trust the tree.
    process: u32,
}

#[derive(Default)]
struct State {
    tree: Option<Snapshot>,
    /// While a new tree is built: the changes that it may not have seen.
    missed: Option<Changes>,
    /// Counts the times that events were lost or the workspace's hooks refreshed.
    times_stale: u64,
    last_change: Option<Instant>,
}

impl Index {
    /// Starts building in the background.
    fn start(shared: Arc<Shared>) -> std::io::Result<Self> {
        Ok(Self { _job: Job::start(Indexer::new(shared.clone()))?, shared })
    }

    pub(super) fn is_ready(&self) -> bool {
        self.shared.is_ready.load(Ordering::Acquire)
    }

    pub(super) fn coverage(&self) -> IndexCoverage {
        self.shared.coverage()
    }

    /// The configuration and the tree, with every change made before this call.
    pub(super) fn snapshot(&self, cancel: &Cancel) -> Result<(Arc<RootConfig>, Option<Snapshot>), Error> {
        if std::process::id() != self.shared.process {
            return Ok((self.shared.loader.current()?, None));
        }
        let mut state = loop {
            match self.shared.state.try_lock_for(WAIT_CHECK) {
                Some(state) => break state,
                None => cancel.check()?,
            }
        };
        let config = self.shared.loader.current()?;
        self.shared.catch_up(&mut state, &config, Changes::default());
        let tree = state.tree.clone().filter(|tree| tree.config.has_same_stores(&config));
        if tree.as_ref().and_then(Snapshot::saved).is_some_and(SavedIndex::is_damaged) {
            self.shared.was_changed.store(true, Ordering::Relaxed);
        }
        Ok((config, tree))
    }

    /// Has every entry judged again.
    pub(super) fn rejudge(&self) {
        self.shared.mark_stale(&mut self.shared.state.lock());
    }
}

impl Drop for Index {
    fn drop(&mut self) {
        self.shared.stop.cancel();
    }
}

impl Shared {
    fn new(
        loader: Arc<RootConfigLoader>,
        memory: IndexMemory,
        most_watches: usize,
        cache: Option<CacheDir>,
    ) -> Arc<Self> {
        Arc::new(Self {
            loader,
            memory,
            cache,
            feed: ChangeFeed::new(most_watches),
            state: Mutex::default(),
            next_entry_id: AtomicU32::new(1),
            next_subtree_id: AtomicU32::new(1),
            files_read: AtomicUsize::new(0),
            is_ready: AtomicBool::new(false),
            is_awaited: AtomicBool::new(false),
            was_changed: AtomicBool::new(false),
            stop: Cancel::new(),
            process: std::process::id(),
        })
    }

    /// Changes the tree under the lock, and gives the result. Only the indexer may change which blocks files have.
    fn edit(&self, edit: impl FnOnce(&mut Snapshot)) -> Option<Snapshot> {
        let mut state = self.state.lock();
        edit(state.tree.as_mut()?);
        state.tree.clone()
    }

    fn mark_stale(&self, state: &mut State) {
        state.times_stale += 1;
        state.tree.iter_mut().for_each(|tree| tree.is_current = false);
        self.was_changed.store(true, Ordering::Relaxed);
    }

    fn ids(&self, numbering: u64) -> IdRange {
        let [entries, subtrees] =
            [&self.next_entry_id, &self.next_subtree_id].map(|id| id.load(Ordering::Relaxed));
        IdRange { numbering, entries, subtrees }
    }

    /// Catches up for the indexer. A root is often removed once it is done with, so only a query warns of that.
    fn catch_up_unasked(&self, state: &mut State, changes: Changes) -> Result<Arc<RootConfig>, Error> {
        let config = self.loader.current_unlogged().map_err(|error| Error::Other(error.to_string()))?;
        self.catch_up(state, &config, changes);
        Ok(config)
    }

    /// Applies `changes` and all that the stores have reported. The lock makes the two one step, and `config` must
    /// have been read under it.
    fn catch_up(&self, state: &mut State, config: &Arc<RootConfig>, mut changes: Changes) {
        flush_changes();
        let reported = self.feed.take();
        let has_other_stores = |tree: &Snapshot| tree.is_current && !tree.config.has_same_stores(config);
        if reported.is_none() || state.tree.as_ref().is_some_and(has_other_stores) {
            self.mark_stale(state);
        }
        match reported {
            Some(reported) if changes.is_empty() => changes = reported,
            reported => changes.merge(&reported.unwrap_or_default()),
        }
        if let Some(missed) = &mut state.missed {
            missed.merge(&changes);
        }
        let Some(tree) = state.tree.as_mut().filter(|tree| tree.is_current) else { return };
        add_probed(&tree.root, &mut changes);
        let has_new_config = !Arc::ptr_eq(&tree.config, config);
        if has_new_config || !changes.is_empty() {
            let cancel = self.stop.clone().with_processor_time(CATCH_UP_TIME);
            let mut builder = TreeBuilder::for_update(self, config, tree, &cancel);
            tree.is_current = builder.update_root(&mut tree.root, &changes, has_new_config).unwrap_or(false);
            tree.has_deferred |= builder.has_deferred;
            (tree.config, tree.ids) = (config.clone(), self.ids(tree.ids.numbering));
            self.memory.settle_unless_busy(tree.bytes());
            state.last_change = Some(Instant::now());
            self.was_changed.store(true, Ordering::Relaxed);
        }
    }

    fn coverage(&self) -> IndexCoverage {
        let out_of_memory = self.memory.ran_out();
        let Some(tree) = self.state.lock().tree.clone() else {
            return IndexCoverage { out_of_memory, ..IndexCoverage::default() };
        };
        let totals = tree.root.totals();
        let is_building = !self.is_ready.load(Ordering::Acquire);
        let just_read = if is_building { self.files_read.load(Ordering::Relaxed) } else { 0 };
        IndexCoverage {
            directories: totals.dirs,
            watched: totals.watched_dirs,
            files: totals.files,
            indexed: totals.files - totals.unread_files.saturating_sub(just_read),
            bytes: tree.bytes(),
            out_of_memory,
        }
    }
}

/// Adds the directories whose configuration changed where no watch could see it.
fn add_probed(node: &Node, changes: &mut Changes) {
    if node.is_deferred() {
        return;
    }
    if node.scope().config().probes.may_have_changed() {
        changes.at(node.scope().path()).is_reconfigured = true;
    }
    if node.indexed().is_some_and(|indexed| indexed.summary.marks.has_any(Marks::PROBED)) {
        let probed =
            node.entries.items().iter().filter(|(_, kept)| kept.summary.marks.has_any(Marks::PROBED));
        probed.filter_map(|(_, kept)| kept.dir()).for_each(|child| add_probed(child, changes));
    }
}
