//! An index's work in the background: it builds the tree, indexes the files that wait, and now and then
//! *sweeps*, which is to build the tree again in case of a change that no store reports. It is ready once it
//! has first done all that, and has saved the result.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::fill::Pass;
use super::reclaim::{self, Reclaimer};
use super::saved::SavedIndex;
use super::saving::Saver;
use super::segment::Segment;
use super::tree_builder::TreeBuilder;
use super::{Shared, Snapshot, fill};
use crate::view::store::{Changes, Stamp};
use crate::{Error, MemoryBudget};

/// How soon the indexer looks again while it has work that is not yet due.
const RETRY: Duration = Duration::from_millis(100);
/// Edited files are indexed once the tree has been still this long, or else after the longer wait.
const STILLNESS: Duration = Duration::from_millis(200);
const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// Sweeps are at least this far apart, and take at most one part in so many of the time.
const SWEEP_GAP: Duration = Duration::from_secs(2);
const SWEEP_SHARE: u32 = 400;
/// Views keep bits for each id ever given, so ids start again once this many more are dead than alive.
const SPARE_IDS: usize = 100_000;

pub(super) struct Indexer {
    index: Arc<Shared>,
    next_sweep: Instant,
    /// A rest after each rebuild and fill, so that constant change cannot keep a core busy.
    next_rebuild: Instant,
    next_fill: Instant,
    /// When the last fill started. None after a rebuild.
    last_fill: Option<Instant>,
    /// When the next round of documents may start. None if no document waits.
    next_documents: Option<Instant>,
    /// How long the last round took, which sets the rest before edited documents are read.
    last_round: Duration,
    /// Stays set until a tree with new ids is in place.
    renumbers: bool,
    numbering: u64,
    reclaimer: Reclaimer,
    saver: Saver,
    /// Whether the log last said that watches, and that memory, had run out.
    logged_shortages: Option<(bool, bool)>,
}

impl Indexer {
    pub(super) fn new(index: Arc<Shared>) -> Self {
        let now = Instant::now();
        Self {
            saver: Saver::new(index.clone()),
            index,
            next_sweep: now,
            next_rebuild: now,
            next_fill: now,
            last_fill: None,
            next_documents: None,
            last_round: Duration::ZERO,
            renumbers: false,
            numbering: 0,
            reclaimer: Reclaimer::default(),
            logged_shortages: None,
        }
    }

    pub(super) fn index(&self) -> &Arc<Shared> {
        &self.index
    }

    /// Does what is due, and says when the next turn is if nothing changes before.
    pub(super) fn turn(&mut self) -> Instant {
        self.index.was_changed.store(false, Ordering::Relaxed);
        let is_done = self.work().unwrap_or_else(|error| {
            tracing::debug!("the index is waiting: {error}");
            self.index.is_ready.store(true, Ordering::Release);
            false
        });
        if self.next_documents.is_none() {
            self.log_coverage();
            self.index.is_ready.store(true, Ordering::Release);
        }
        let next_due = self.saver.due_at().map_or(self.next_sweep, |save| save.min(self.next_sweep));
        if is_done { next_due } else { Instant::now() + RETRY }
    }

    /// Indexes all that fits, and saves it whether or not it has changed. Gives the size of the file.
    pub(super) fn build_and_save(&mut self) -> std::io::Result<u64> {
        // A file that was written just now cannot be told from its next version, and so would be left out.
        std::thread::sleep(Stamp::SETTLING_TIME);
        self.with_memory(true, Self::rebuild).map_err(std::io::Error::other)?;
        self.index.state.lock().missed = None;
        loop {
            self.with_memory(false, Self::fill).map_err(std::io::Error::other)?;
            while self.next_documents.is_some() {
                self.with_memory(false, Self::fill_documents).map_err(std::io::Error::other)?;
            }
            let held = self.index.coverage();
            let bytes = self.with_memory(false, |this| this.saver.save())?;
            // Saving frees the signatures' memory, which makes room for more of them.
            if held.indexed == held.files || self.index.coverage().bytes >= held.bytes {
                return Ok(bytes);
            }
        }
    }

    /// False if some work is left that is not yet due.
    fn work(&mut self) -> Result<bool, Error> {
        if self.index.state.lock().tree.as_ref().and_then(Snapshot::saved).is_some_and(SavedIndex::is_damaged)
        {
            self.saver.discard_damaged();
            (self.last_fill, self.next_fill, self.reclaimer) = (None, Instant::now(), Reclaimer::default());
        }
        let needs_rebuild = {
            let mut state = self.index.state.lock();
            self.index.catch_up_unasked(&mut state, Changes::default())?;
            state.tree.as_ref().map(Snapshot::needs_rebuild)
        };
        let started = Instant::now();
        // A root that did not fit is tried again no more often than a sweep.
        let is_stale = needs_rebuild.unwrap_or(!self.index.memory.ran_out());
        if started >= if is_stale { self.next_rebuild } else { self.next_sweep } {
            let rebuilt = self.with_memory(true, Self::rebuild);
            let (now, took) = (Instant::now(), started.elapsed());
            (self.next_rebuild, self.next_sweep) = (now + 2 * took, now + SWEEP_GAP.max(SWEEP_SHARE * took));
            self.index.state.lock().missed = None;
            rebuilt?;
        } else if is_stale {
            return Ok(false);
        }
        let is_done = self.fill_if_due()? & self.fill_documents_if_due()?;
        let becomes_ready = is_done && !self.index.is_ready.load(Ordering::Relaxed);
        if self.saver.due_at().is_some_and(|due| becomes_ready || due <= Instant::now()) {
            self.with_memory(false, |this| this.saver.save_or_warn());
            // Saving may have freed memory for files that did not fit.
            (self.last_fill, self.reclaimer) = Default::default();
        }
        Ok(is_done)
    }

    fn with_memory<T>(&mut self, is_rebuild: bool, work: fn(&mut Self) -> T) -> T {
        self.index.memory.begin_work(is_rebuild);
        let result = work(self);
        self.index.files_read.store(0, Ordering::Relaxed);
        self.index.memory.end_work(self.index.state.lock().tree.as_ref().map_or(0, Snapshot::bytes));
        result
    }

    /// Lists and stats everything anew, without the lock, and keeps the content of unchanged files.
    fn rebuild(&mut self) -> Result<(), Error> {
        let index = &*self.index;
        let (config, earlier, times_stale) = {
            let mut state = index.state.lock();
            let (alive, ids) =
                (state.tree.as_ref().map_or(0, |tree| tree.root.totals().entries), index.ids(0));
            self.renumbers |= ids.entries.max(ids.subtrees) as usize > 2 * alive + SPARE_IDS;
            if self.renumbers {
                index.mark_stale(&mut state);
                [&index.next_entry_id, &index.next_subtree_id]
                    .iter()
                    .for_each(|id| id.store(1, Ordering::Relaxed));
            }
            let config = index.catch_up_unasked(&mut state, Changes::default())?;
            state.missed = Some(Changes::default());
            (config, state.tree.clone(), state.times_stale)
        };
        let saved = if earlier.is_none() { self.saver.open(&config) } else { None };
        let builder = TreeBuilder::for_rebuild(index, &config, earlier.as_ref(), !self.renumbers);
        let root = std::thread::scope(|scope| {
            // If no thread can be had, damage is found by the query that meets it.
            if let Some(saved) = &saved {
                _ = std::thread::Builder::new().spawn_scoped(scope, || saved.check(&index.stop));
            }
            let earlier = earlier.as_ref().map(|tree| &*tree.root);
            builder.starting_from(saved.as_deref()).build(config.root_permit(), earlier)
        })?;

        let mut state = index.state.lock();
        let Some(root) = root else {
            state.tree = None;
            return if index.memory.ran_out() {
                Ok(())
            } else {
                Err(Error::Other("the root cannot be listed".into()))
            };
        };
        self.numbering += u64::from(std::mem::take(&mut self.renumbers));
        let segments = match &earlier {
            Some(earlier) => earlier.segments.clone(),
            None => saved.iter().map(|saved| Arc::new(Segment::saved(saved.clone()))).collect(),
        };
        let (is_current, ids) = (state.times_stale == times_stale, index.ids(self.numbering));
        let replaced = state.tree.replace(Snapshot {
            root,
            is_current,
            has_deferred: false,
            ids,
            config: config.clone(),
            segments,
        });
        let missed = state.missed.take().unwrap_or_default();
        let caught_up = index.catch_up_unasked(&mut state, missed);
        if caught_up.is_err() {
            index.mark_stale(&mut state);
        }
        // Freeing a large tree takes a while, and queries wait for the lock.
        drop(state);
        drop((replaced, earlier));
        (self.last_fill, self.reclaimer) = Default::default();
        saved.map_or(Ok(()), |saved| self.saver.adopt(&saved))?;
        MemoryBudget::release_freed_memory();
        caught_up.map(drop)
    }

    /// False if files wait and their turn has not come.
    fn fill_if_due(&mut self) -> Result<bool, Error> {
        let (has_unread, last_change) = {
            let state = self.index.state.lock();
            (state.tree.as_ref().is_some_and(|tree| tree.root.totals().unread_files > 0), state.last_change)
        };
        if !has_unread || self.last_fill.is_some_and(|last_fill| last_change <= Some(last_fill)) {
            return Ok(true);
        }
        let (started, is_first) = (Instant::now(), !self.index.is_ready.load(Ordering::Relaxed));
        let is_still = last_change.is_none_or(|at| at.elapsed() >= STILLNESS);
        if !is_first && started < self.next_fill + if is_still { Duration::ZERO } else { LONGEST_WAIT } {
            return Ok(false);
        }
        self.with_memory(false, Self::fill)?;
        self.last_fill = Some(started);
        self.next_fill = Instant::now() + if is_first { Duration::ZERO } else { 4 * started.elapsed() };
        Ok(true)
    }

    fn fill(&mut self) -> Result<(), Error> {
        let Some(tree) = self.index.edit(|_| {}) else { return Ok(()) };
        let keep = self.reclaimer.segments_to_keep(&tree);
        drop(tree);
        let Some(tree) = self.index.edit(|tree| reclaim::truncate(tree, keep)) else { return Ok(()) };
        let left_documents = self.fill_from(tree, Pass::PlainFiles)?;
        let rested = || Instant::now() + 4 * self.last_round;
        self.next_documents = left_documents.then(|| self.next_documents.unwrap_or_else(rested));
        Ok(())
    }

    /// False if documents still wait.
    fn fill_documents_if_due(&mut self) -> Result<bool, Error> {
        if self.next_documents.is_some_and(|due| due <= Instant::now()) {
            self.with_memory(false, Self::fill_documents)?;
        }
        Ok(self.next_documents.is_none())
    }

    fn fill_documents(&mut self) -> Result<(), Error> {
        let (index, started) = (self.index.clone(), Instant::now());
        let has_changes = || index.feed.has_news() || index.was_changed.load(Ordering::Relaxed);
        let tree = self.index.edit(|_| {});
        let left_documents =
            tree.map_or(Ok(false), |tree| self.fill_from(tree, Pass::Documents(&has_changes)))?;
        (self.next_documents, self.last_round) = (left_documents.then(Instant::now), started.elapsed());
        Ok(())
    }

    /// Says whether documents are left.
    fn fill_from(&mut self, tree: Snapshot, pass: Pass<'_>) -> Result<bool, Error> {
        let fill = || fill::fill(&tree, &self.index, pass);
        let mut filled =
            if self.index.is_awaited.load(Ordering::Relaxed) { fill() } else { at_low_priority(fill) }?;
        drop(tree);
        self.saver.note_indexed(filled.states());
        self.index.edit(|tree| filled.install(tree));
        Ok(filled.left_documents)
    }

    /// Says how much is covered after the first build, and again when something first runs out.
    fn log_coverage(&mut self) {
        let (was_short_of_watches, was_short_of_memory) = self.logged_shortages.unwrap_or_default();
        let lacks_watches = was_short_of_watches || self.index.feed.lacks_watches.load(Ordering::Relaxed);
        let shortages = (lacks_watches, was_short_of_memory || self.index.memory.ran_out());
        if self.logged_shortages.replace(shortages) == Some(shortages) {
            return;
        }
        let coverage = self.index.coverage();
        if shortages.0 && !was_short_of_watches {
            tracing::warn!(
                "the index has used its share of inotify watches: {coverage}. The rest are checked for each query, \
                 which is slower; raising fs.inotify.max_user_watches gives it more"
            );
        }
        if shortages.1 && !was_short_of_memory {
            tracing::warn!("the index has used its memory: {coverage}. The rest is scanned for each query");
        }
        if shortages == (false, false) {
            tracing::debug!("the index is ready: {coverage}");
        }
    }
}

/// Runs `work` on a thread that gives way to queries. The indexer itself must not, since queries wait for
/// its lock.
fn at_low_priority<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().name("transom-fill".into()).stack_size(8 << 20);
        let thread = builder.spawn_scoped(scope, || {
            // Only Linux has a priority for each thread.
            #[cfg(target_os = "linux")]
            let _ = rustix::process::nice(10);
            work()
        });
        let finished = thread.ok().and_then(|thread| thread.join().ok());
        finished.unwrap_or(Err(Error::Other("the indexing thread failed".into())))
    })
}
