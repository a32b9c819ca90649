//! The background thread: it builds the tree, indexes what waits, and sweeps for what the kernel
//! never reports.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::grow::Grower;
use super::reclaim::{self, Reclaimer};
use super::{Changes, Shared, Snapshot, fill};
use crate::Error;
use crate::tree::Marks;

const IDLE_TICK: Duration = Duration::from_millis(250);
/// Lets a burst of events gather, yet drains them well before the kernel's queue fills.
const BUSY_TICK: Duration = Duration::from_millis(10);
/// Edited files are indexed once the tree has been still this long, or else after the longer wait.
const STILLNESS: Duration = Duration::from_millis(200);
const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// Sweeps are at least this far apart, and take at most one part in so many of the time.
const SWEEP_GAP: Duration = Duration::from_secs(2);
const SWEEP_SHARE: u32 = 400;

struct Keeper<'a> {
    shared: &'a Shared,
    next_sweep: Instant,
    /// A rest after each rebuild and fill, so that constant change cannot keep a core busy.
    next_rebuild: Instant,
    next_fill: Instant,
    /// When the tree last changed, as of the last fill.
    filled_through: Option<Instant>,
    tree_bytes: usize,
    entries: usize,
    /// Stays set until a tree with new ids is in place.
    renumbers: bool,
    reclaimer: Reclaimer,
}

pub(super) fn keep(shared: &Shared) {
    let now = Instant::now();
    let mut keeper = Keeper {
        shared,
        next_sweep: now,
        next_rebuild: now,
        next_fill: now,
        filled_through: None,
        tree_bytes: 0,
        entries: 0,
        renumbers: false,
        reclaimer: Reclaimer::default(),
    };
    while shared.stop.check().is_ok() {
        if let Err(error) = keeper.turn() {
            tracing::debug!("the index is waiting: {error}");
        }
        shared.is_ready.store(true, Ordering::Release);
        let is_busy = shared.watcher.as_ref().map(|watcher| watcher.wait(IDLE_TICK));
        std::thread::sleep(
            is_busy.map_or(IDLE_TICK, |is_busy| if is_busy { BUSY_TICK } else { Duration::ZERO }),
        );
    }
}

impl Keeper<'_> {
    fn turn(&mut self) -> Result<(), Error> {
        let is_current = {
            let mut state = self.shared.state.lock();
            self.shared.catch_up(&mut state, Changes::default())?;
            state.tree.as_ref().is_some_and(|tree| tree.is_current)
        };
        let started = Instant::now();
        if started >= if is_current { self.next_sweep } else { self.next_rebuild } {
            let rebuilt = self.rebuild();
            let (now, took) = (Instant::now(), started.elapsed());
            (self.next_rebuild, self.next_sweep) = (now + 2 * took, now + SWEEP_GAP.max(SWEEP_SHARE * took));
            self.shared.state.lock().missed = None;
            rebuilt?;
        }
        self.fill_if_due()
    }

    /// Lists and stats everything anew, without the lock, and keeps the content of unchanged files.
    fn rebuild(&mut self) -> Result<(), Error> {
        let shared = self.shared;
        // Views keep two bits for each id ever given, so ids start again once most are dead.
        self.renumbers |= shared.next_id.load(Ordering::Relaxed) as usize > 2 * self.entries + 100_000;
        let (outside, earlier, lapses) = {
            let mut state = shared.state.lock();
            if self.renumbers {
                state.lapse();
                shared.next_id.store(1, Ordering::Relaxed);
            }
            let outside = shared.catch_up(&mut state, Changes::default())?;
            state.missed = Some(Changes::default());
            (outside, state.tree.clone(), state.lapses)
        };
        let mut grower = Grower::new(shared, &outside, &shared.stop);
        grower.keeps_ids = !self.renumbers;
        let root = grower.expand(outside.threshold(), earlier.as_ref().map(|tree| &*tree.root))?;
        let root = root.ok_or_else(|| Error::Other("the root cannot be listed".into()))?;
        (self.tree_bytes, self.entries) = (grower.bytes, grower.entries);

        let mut state = shared.state.lock();
        let numbering = earlier.as_ref().map_or(0, |tree| tree.numbering)
            + u64::from(std::mem::take(&mut self.renumbers));
        let segments = earlier.as_ref().map(|tree| tree.segments.clone()).unwrap_or_default();
        let (is_current, ids) = (state.lapses == lapses, shared.next_id.load(Ordering::Relaxed));
        let replaced = state.tree.replace(Snapshot {
            root,
            is_current,
            numbering,
            ids,
            outside: outside.clone(),
            segments,
        });
        let missed = state.missed.take().unwrap_or_default();
        let caught_up = shared.catch_up(&mut state, missed);
        if caught_up.is_err() {
            state.lapse();
        }
        drop(state);
        drop(replaced);
        (self.filled_through, self.reclaimer) = Default::default();
        caught_up.map(drop)
    }

    fn fill_if_due(&mut self) -> Result<(), Error> {
        let (tree, last_change) = {
            let state = self.shared.state.lock();
            (state.tree.clone(), state.last_change)
        };
        let is_waiting =
            |tree: &Snapshot| tree.root.warmth().is_some_and(|root| root.summary.marks.meets(Marks::UNREAD));
        let Some(tree) = tree.filter(is_waiting) else { return Ok(()) };
        let started = Instant::now();
        let is_first = !self.shared.is_ready.load(Ordering::Relaxed);
        let has_news = self.filled_through.is_none_or(|through| last_change > Some(through));
        let is_still = last_change.is_none_or(|at| at.elapsed() >= STILLNESS);
        let due = self.next_fill + if is_still { Duration::ZERO } else { LONGEST_WAIT };
        if !(is_first || (has_news && started >= due)) {
            return Ok(());
        }
        let keep = self.reclaimer.segments_to_keep(&tree);
        drop(tree);
        let Some(tree) = self.edit(|tree| reclaim::truncate(tree, keep)) else { return Ok(()) };
        let filled = at_low_priority(|| {
            fill::fill(&tree, self.shared.budget.bytes.saturating_sub(self.tree_bytes), &self.shared.stop)
        })?;
        drop(tree);
        self.edit(|tree| filled.install(tree));
        self.filled_through = Some(started);
        self.next_fill = Instant::now() + if is_first { Duration::ZERO } else { 4 * started.elapsed() };
        Ok(())
    }

    fn edit(&self, edit: impl FnOnce(&mut Snapshot)) -> Option<Snapshot> {
        let mut state = self.shared.state.lock();
        edit(state.tree.as_mut()?);
        state.tree.clone()
    }
}

/// Runs `work` on a thread that gives way to queries. The keeper itself must not, since queries
/// wait for its lock.
fn at_low_priority<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .name("transom-fill".into())
            .stack_size(8 << 20)
            .spawn_scoped(scope, || {
                // Only Linux has a priority for each thread.
                #[cfg(target_os = "linux")]
                let _ = rustix::process::nice(10);
                work()
            });
        thread
            .ok()
            .and_then(|thread| thread.join().ok())
            .unwrap_or(Err(Error::Other("the indexing thread failed".into())))
    })
}
