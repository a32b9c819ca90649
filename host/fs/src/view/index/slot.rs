//! A workspace's index, which may be running, may start once it would pay, or may only be a saved one.
//!
//! Building an index costs about five scans. One that starts on demand does so after three, so a caller that
//! asks little never pays for it. A grep then waits for it rather than scan, as the scans would take the very
//! cores that the build needs.

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::indexer::Indexer;
use super::saved::{Location, SavedIndex};
use super::{Index, IndexCoverage, IndexMemory, Shared, Snapshot, WAIT_CHECK, scheduler};
use crate::view::root_config::{RootConfig, RootConfigLoader};
use crate::view::store::CacheDir;
use crate::{Cancel, Error, MemoryBudget};

/// A query that lists so many entries from the stores is a scan of a large tree.
const LARGE_SCAN: usize = 1000;
const SCANS_BEFORE_INDEX: u32 = 3;
/// Greps wait for the index for at most so many times as long as those scans took.
const PATIENCE: u32 = 4;
const PROGRESS_GAP: Duration = Duration::from_millis(20);

/// The operator's settings.
#[derive(Clone)]
pub(in crate::view) struct IndexOptions {
    pub(crate) at_once: bool,
    pub(crate) on_demand: bool,
    pub(crate) most_bytes: Option<usize>,
    pub(crate) most_watches: usize,
    /// Where the index is saved, and read from.
    pub(crate) cache_dir: Option<PathBuf>,
    pub(crate) cache_bytes: usize,
}

impl Default for IndexOptions {
    fn default() -> Self {
        Self {
            at_once: false,
            on_demand: false,
            most_bytes: None,
            most_watches: usize::MAX,
            cache_dir: None,
            cache_bytes: CacheDir::DEFAULT_BYTES,
        }
    }
}

/// What [`Workspace::save_index`](crate::Workspace::save_index) saved.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct IndexSaved {
    /// How much of the workspace it covers.
    pub coverage: IndexCoverage,
    /// The size of its file.
    pub bytes: u64,
}

/// What a query has to go by. Their blocks are numbered differently, so it never has both.
#[derive(Default)]
pub(in crate::view) struct IndexState {
    pub(crate) snapshot: Option<Snapshot>,
    pub(crate) saved: Option<Arc<SavedIndex>>,
}

pub(in crate::view) struct IndexSlot {
    loader: Arc<RootConfigLoader>,
    budget: MemoryBudget,
    options: IndexOptions,
    cache: Option<CacheDir>,
    /// It holds None if the index could not start.
    index: OnceLock<Option<Index>>,
    /// For queries that have no tree in memory. The outer None is until it is looked for.
    saved: Mutex<Option<Option<Arc<SavedIndex>>>>,
    demand: Mutex<Demand>,
}

#[derive(Default)]
struct Demand {
    scans: u32,
    time: Duration,
    wait_until: Option<Instant>,
}

impl IndexSlot {
    pub(crate) fn new(loader: Arc<RootConfigLoader>, budget: &MemoryBudget, options: IndexOptions) -> Self {
        let (index, saved, demand) = Default::default();
        let cache = options.cache_dir.as_ref().map(|dir| CacheDir::new(dir, options.cache_bytes));
        let slot = Self { loader, budget: budget.clone(), options, cache, index, saved, demand };
        if slot.options.at_once {
            slot.start();
        }
        slot
    }

    pub(crate) fn running(&self) -> Option<&Index> {
        self.index.get()?.as_ref()
    }

    fn shared(&self, most_watches: usize) -> Arc<Shared> {
        let memory = IndexMemory::new(&self.budget, self.options.most_bytes);
        Shared::new(self.loader.clone(), memory, most_watches, self.cache.clone())
    }

    fn start(&self) {
        self.index.get_or_init(|| {
            let started = Index::start(self.shared(self.options.most_watches));
            started.inspect_err(|error| tracing::warn!("there will be no index: {error}")).ok()
        });
    }

    /// The configuration and the index, with every change made before this call.
    pub(crate) fn current(&self, cancel: &Cancel) -> Result<(Arc<RootConfig>, IndexState), Error> {
        self.start_if_wanted();
        let (config, snapshot) = match self.running() {
            Some(index) => index.snapshot(cancel)?,
            None => (self.loader.current()?, None),
        };
        let saved = self.cache.as_ref().and_then(|cache| {
            let mut saved = self.saved.lock();
            saved.take_if(|_| snapshot.is_some());
            let open = || Location::of(cache, &config)?.open();
            snapshot.is_none().then(|| saved.get_or_insert_with(open).clone())?
        });
        Ok((config, IndexState { snapshot, saved }))
    }

    /// Counts a query that listed so many entries from the stores.
    pub(crate) fn note_query(&self, listed: usize, started: Instant) {
        if self.options.on_demand && listed >= LARGE_SCAN && self.index.get().is_none() {
            let mut demand = self.demand.lock();
            (demand.scans, demand.time) = (demand.scans + 1, demand.time + started.elapsed());
        }
    }

    fn start_if_wanted(&self) {
        if !self.options.on_demand || self.index.get().is_some() {
            return;
        }
        let mut demand = self.demand.lock();
        if demand.scans >= SCANS_BEFORE_INDEX {
            demand.wait_until = Some(Instant::now() + PATIENCE * demand.time);
            self.start();
        }
    }

    /// Waits a while for an index that started on demand, unless the caller's time is too short for that.
    pub(crate) fn wait_if_building(&self, cancel: &Cancel) {
        self.start_if_wanted();
        let Some(index) = self.running().filter(|index| self.options.on_demand && !index.is_ready()) else {
            return;
        };
        let Some(until) = self.demand.lock().wait_until else { return };
        let wait = until.saturating_duration_since(Instant::now());
        if cancel.deadline().is_none_or(|deadline| until + wait < deadline) {
            index.shared.is_awaited.store(true, Relaxed);
            while !index.is_ready() && Instant::now() < until && cancel.check().is_ok() {
                std::thread::sleep(WAIT_CHECK);
            }
            index.shared.is_awaited.store(false, Relaxed);
        }
    }

    /// Builds an index apart from any that is running, and saves it.
    pub(crate) fn save(
        &self,
        cancel: &Cancel,
        progress: &mut dyn FnMut(IndexCoverage),
    ) -> Result<IndexSaved, Error> {
        let failed =
            |cause: &dyn std::fmt::Display| Error::Other(format!("the index cannot be saved: {cause}"));
        self.cache.as_ref().ok_or_else(|| failed(&"there is no cache directory"))?;
        let index = self.shared(0);
        index.is_awaited.store(true, Relaxed);
        let bytes = std::thread::scope(|scope| {
            let build = || Indexer::new(index.clone()).build_and_save();
            let thread =
                scheduler::worker_thread().spawn_scoped(scope, build).map_err(|error| failed(&error))?;
            while !thread.is_finished() {
                progress(index.coverage());
                std::thread::sleep(PROGRESS_GAP);
                cancel.check().inspect_err(|_| index.stop.cancel())?;
            }
            thread.join().map_err(|_| failed(&"its thread failed"))?.map_err(|error| failed(&error))
        })?;
        *self.saved.lock() = None;
        Ok(IndexSaved { coverage: index.coverage(), bytes })
    }
}
