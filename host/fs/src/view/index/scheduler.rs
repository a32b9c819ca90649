//! The threads that all of a process's indexes share.
//!
//! A host may keep a thousand small workspaces, so an index has no thread of its own. One thread waits for
//! events and timers, and queues each index that has work. A few workers take the turns, and end when the
//! queue is empty. Turns run an embedder's hooks, which may block, so the waiting thread never takes one.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Shared;
use super::indexer::Indexer;
use crate::per_process::PerProcess;
use crate::view::store::{flush_changes, wait_for_changes};

const IDLE_TICK: Duration = Duration::from_millis(100);
/// Lets a burst of events gather, yet takes them well before the kernel's queue fills.
const BUSY_TICK: Duration = Duration::from_millis(10);
const MOST_WORKERS: usize = 8;
/// The tree is built by recursion, as deep as the limit on a path.
const WORKER_STACK: usize = 16 << 20;

static SCHEDULER: PerProcess<Scheduler> = PerProcess::new();

/// A thread on which an indexer can run.
pub(super) fn worker_thread() -> std::thread::Builder {
    std::thread::Builder::new().name("transom-index".into()).stack_size(WORKER_STACK)
}

/// One index's standing order for turns. They end when it is dropped.
pub(super) struct Job {
    scheduler: Arc<Scheduler>,
    index: Arc<Shared>,
    indexer: Mutex<Indexer>,
    next_turn: Mutex<Instant>,
    /// Set from when it is queued until its turn is over.
    is_queued: AtomicBool,
}

#[derive(Default)]
struct Scheduler {
    jobs: Mutex<Vec<Weak<Job>>>,
    queue: Mutex<Queue>,
}

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Weak<Job>>,
    workers: usize,
}

impl Job {
    pub(super) fn start(indexer: Indexer) -> std::io::Result<Arc<Self>> {
        let scheduler = SCHEDULER.get_or_make(Scheduler::start)?;
        let (index, next_turn) = (indexer.index().clone(), Mutex::new(Instant::now()));
        let job = Arc::new(Self {
            scheduler,
            index,
            indexer: Mutex::new(indexer),
            next_turn,
            is_queued: false.into(),
        });
        job.scheduler.jobs.lock().push(Arc::downgrade(&job));
        job.scheduler.enqueue(&job)?;
        Ok(job)
    }

    fn is_due(&self, now: Instant) -> bool {
        self.index.feed.has_news()
            || self.index.was_changed.load(Ordering::Relaxed)
            || now >= *self.next_turn.lock()
    }

    fn take_turn(&self) {
        let turn = std::panic::AssertUnwindSafe(|| self.indexer.lock().turn());
        // A panic must not take a worker from every other index. It has been logged, and the next turn starts anew.
        let next_turn = std::panic::catch_unwind(turn).unwrap_or_else(|_| {
            self.index.mark_stale(&mut self.index.state.lock());
            self.index.is_ready.store(true, Ordering::Release);
            Instant::now()
        });
        *self.next_turn.lock() = next_turn;
        self.is_queued.store(false, Ordering::Release);
    }
}

impl Scheduler {
    fn start() -> std::io::Result<Arc<Self>> {
        let scheduler = Arc::new(Self::default());
        let weak = Arc::downgrade(&scheduler);
        let run = move || {
            loop {
                if wait_for_changes(IDLE_TICK) {
                    std::thread::sleep(BUSY_TICK);
                }
                flush_changes();
                match weak.upgrade() {
                    Some(scheduler) => scheduler.queue_due_jobs(),
                    None => return,
                }
            }
        };
        std::thread::Builder::new().name("transom-watch".into()).spawn(run)?;
        Ok(scheduler)
    }

    fn queue_due_jobs(self: &Arc<Self>) {
        let mut jobs = self.jobs.lock();
        jobs.retain(|job| job.strong_count() > 0);
        let (live, now) = (jobs.iter().filter_map(Weak::upgrade).collect::<Vec<_>>(), Instant::now());
        drop(jobs);
        // A job that finds no thread now is tried again at the next tick.
        live.iter().filter(|job| job.is_due(now)).for_each(|job| _ = self.enqueue(job));
    }

    fn enqueue(self: &Arc<Self>, job: &Arc<Job>) -> std::io::Result<()> {
        if job.is_queued.swap(true, Ordering::Acquire) {
            return Ok(());
        }
        let mut queue = self.queue.lock();
        if queue.workers < MOST_WORKERS {
            let scheduler = self.clone();
            match worker_thread().spawn(move || scheduler.work()) {
                Ok(_) => queue.workers += 1,
                Err(_) if queue.workers > 0 => {}
                Err(error) => {
                    job.is_queued.store(false, Ordering::Release);
                    return Err(error);
                }
            }
        }
        queue.jobs.push_back(Arc::downgrade(job));
        Ok(())
    }

    fn work(&self) {
        let next = || {
            let mut queue = self.queue.lock();
            let job = queue.jobs.pop_front();
            queue.workers -= usize::from(job.is_none());
            job
        };
        std::iter::from_fn(next).filter_map(|job| job.upgrade()).for_each(|job| job.take_turn());
    }
}
