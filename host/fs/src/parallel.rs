//! Work on several threads whose results come out in order, and can be stopped by their reader.
//!
//! The calling thread always works, and helpers join only while cores are free. So a small query
//! never waits for a pool that a large one is using, and an idle host has no threads. A store that keeps
//! its readers waiting, as a provider does, asks for more helpers than there are cores, since they mostly sleep.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::Scope;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::{Cancel, Error};

/// Work shorter than this is done before a thread could start.
pub(crate) const WORTH_A_THREAD: Duration = Duration::from_micros(80);
const PIECES_ALONE: usize = 12;
const JOBS_PER_BATCH: usize = 32;
/// Output that a batch holds before it waits its turn, and that finished batches hold in all.
const BATCH_BYTES: usize = 2 << 20;
const WAITING_BYTES: usize = 16 << 20;

/// The helpers that one kind of work may still start, in the whole process.
pub(crate) struct ThreadQuota(LazyLock<AtomicUsize>);

static FOR_JOBS: ThreadQuota = ThreadQuota::of_cores();
/// For helpers that mostly wait for a store.
pub(crate) static FOR_WAITING: ThreadQuota = ThreadQuota(LazyLock::new(|| AtomicUsize::new(512)));

/// The right to run one helper thread.
pub(crate) struct ThreadPermit(&'static ThreadQuota);

impl ThreadQuota {
    /// One helper for each core but the caller's.
    pub(crate) const fn of_cores() -> Self {
        Self(LazyLock::new(|| {
            AtomicUsize::new(std::thread::available_parallelism().map_or(1, usize::from).min(16) - 1)
        }))
    }

    pub(crate) fn claim(&'static self) -> Option<ThreadPermit> {
        let claimed = self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |free| free.checked_sub(1));
        claimed.ok().map(|_| ThreadPermit(self))
    }
}

impl Drop for ThreadPermit {
    fn drop(&mut self) {
        self.0.0.fetch_add(1, Ordering::Relaxed);
    }
}

/// Takes outputs in order, and breaks once it wants no more.
pub(crate) type Sink<'a, O> = &'a mut (dyn FnMut(O) -> Result<ControlFlow<()>, Error> + Send);

struct Queue<'a, O> {
    sink: Sink<'a, O>,
    /// The batch whose output is next.
    turn: usize,
    waiting: BTreeMap<usize, Batch<O>>,
    waiting_bytes: usize,
    outcome: Option<Result<(), Error>>,
}

struct Batch<O> {
    outputs: Vec<O>,
    bytes: usize,
    result: Result<(), Error>,
}

/// Passes the batches' output to the sink in the order of their numbers.
struct Sequencer<'a, O> {
    queue: Mutex<Queue<'a, O>>,
    moved: Condvar,
    stop: &'a Cancel,
}

impl<'a, O> Sequencer<'a, O> {
    /// Waits until a batch's output is next, or the work is over.
    fn turn_of(&self, number: usize) -> MutexGuard<'_, Queue<'a, O>> {
        let mut queue = self.queue.lock();
        self.moved.wait_while(&mut queue, |queue| queue.turn != number && queue.outcome.is_none());
        queue
    }

    fn end(&self, queue: &mut Queue<'_, O>, outcome: Result<(), Error>) {
        queue.outcome.get_or_insert(outcome);
        self.stop.cancel();
        self.moved.notify_all();
    }

    fn deliver(&self, queue: &mut Queue<'_, O>, outputs: &mut Vec<O>) {
        for output in outputs.drain(..) {
            match queue.outcome.is_none().then(|| (queue.sink)(output)) {
                Some(Ok(ControlFlow::Continue(()))) => {}
                Some(last) => self.end(queue, last.map(drop)),
                None => break,
            }
        }
    }

    /// An error counts only in its turn, so one that lies past a full page is never seen.
    fn finish(&self, number: usize, batch: Batch<O>) {
        let mut queue = self.queue.lock();
        queue.waiting_bytes += batch.bytes;
        queue.waiting.insert(number, batch);
        while let Some(mut next) = {
            let turn = queue.turn;
            queue.waiting.remove(&turn)
        } {
            self.deliver(&mut queue, &mut next.outputs);
            if next.result.is_err() {
                self.end(&mut queue, next.result);
            }
            queue.waiting_bytes -= next.bytes;
            queue.turn += 1;
        }
        self.moved.notify_all();
        self.moved
            .wait_while(&mut queue, |queue| queue.waiting_bytes > WAITING_BYTES && queue.outcome.is_none());
    }
}

/// Releases the other threads if this one panics.
struct EndOnPanic<'a, 'b, O>(&'a Sequencer<'b, O>);

impl<O> Drop for EndOnPanic<'_, '_, O> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.end(&mut self.0.queue.lock(), Err(Error::Cancelled));
        }
    }
}

/// Where a job puts its output.
pub(crate) struct JobOutput<'a, 'b, O> {
    sequencer: &'a Sequencer<'b, O>,
    number: usize,
    outputs: Vec<O>,
    bytes: usize,
    add_helpers: &'a mut dyn FnMut(usize),
}

impl<O> JobOutput<'_, '_, O> {
    /// Fails once the work should stop.
    #[inline]
    pub(crate) fn push(&mut self, output: O, bytes: usize) -> Result<(), Error> {
        self.outputs.push(output);
        self.bytes += bytes + size_of::<O>();
        if self.bytes < BATCH_BYTES && !self.outputs.len().is_multiple_of(256) {
            return Ok(());
        }
        self.flush()
    }

    /// Hands over the output so far if it is this job's turn. A slow job calls it, to learn early that a page is full.
    pub(crate) fn flush(&mut self) -> Result<(), Error> {
        let sequencer = self.sequencer;
        // While there is room, going on beats waiting for another thread's delivery.
        let queue = if self.bytes < BATCH_BYTES {
            sequencer.queue.try_lock()
        } else {
            Some(sequencer.turn_of(self.number))
        };
        if let Some(mut queue) = queue.filter(|queue| queue.turn == self.number) {
            sequencer.deliver(&mut queue, &mut self.outputs);
            self.bytes = 0;
        }
        self.checkpoint()
    }

    /// A job calls this for each piece of real work, such as a file or a window of one. It fails
    /// once the work should stop, and brings in helpers once there has been enough.
    pub(crate) fn checkpoint(&mut self) -> Result<(), Error> {
        (self.add_helpers)(1);
        self.sequencer.stop.check()
    }
}

/// Runs `work` on each job, with one `worker` state for each thread, and feeds `sink` in job order.
///
/// `stop` is thrown when the sink has had enough, so the jobs and the work should obey it. `concurrency` says
/// how many threads the stores want just now, and is 0 while none keeps its readers waiting.
pub(crate) fn in_order<J: Send, O: Send, W>(
    stop: &Cancel,
    concurrency: &(dyn Fn() -> usize + Sync),
    jobs: impl Iterator<Item = Result<J, Error>> + Send,
    worker: impl Fn() -> W + Sync,
    work: impl Fn(&mut W, J, &mut JobOutput<'_, '_, O>) -> Result<(), Error> + Sync,
    sink: Sink<'_, O>,
) -> Result<(), Error> {
    in_order_with_slow_jobs(stop, concurrency, jobs, |_| false, worker, work, sink)
}

/// As [`in_order`], where some jobs take far longer than a thread does to start, as extracting a document does.
/// Each of those ends its batch, so that they are spread over the threads, and brings in the helpers at once.
pub(crate) fn in_order_with_slow_jobs<J: Send, O: Send, W>(
    stop: &Cancel,
    concurrency: &(dyn Fn() -> usize + Sync),
    jobs: impl Iterator<Item = Result<J, Error>> + Send,
    is_slow: impl Fn(&J) -> bool + Sync,
    worker: impl Fn() -> W + Sync,
    work: impl Fn(&mut W, J, &mut JobOutput<'_, '_, O>) -> Result<(), Error> + Sync,
    sink: Sink<'_, O>,
) -> Result<(), Error> {
    let queue = Queue { sink, turn: 0, waiting: BTreeMap::new(), waiting_bytes: 0, outcome: None };
    let sequencer = Sequencer { queue: Mutex::new(queue), moved: Condvar::new(), stop };
    let source = Mutex::new((Some(jobs), 0));
    let run = |on_batch: &dyn Fn(Instant), add_helpers: &mut dyn FnMut(usize)| {
        let _guard = EndOnPanic(&sequencer);
        let (mut state, mut batch) = (worker(), Vec::new());
        // The jobs of one batch wait one after another.
        let most_jobs = || if concurrency() > 0 { 1 } else { JOBS_PER_BATCH };
        while let asked = Instant::now()
            && let Some((number, has_slow_job)) = take_batch(&source, most_jobs(), &is_slow, &mut batch)
        {
            on_batch(asked);
            if has_slow_job {
                add_helpers(PIECES_ALONE);
            }
            let mut out =
                JobOutput { sequencer: &sequencer, number, outputs: Vec::new(), bytes: 0, add_helpers };
            let result = batch.drain(..).try_for_each(|job| work(&mut state, job?, &mut out));
            let result = result.and_then(|()| stop.check());
            let failed = result.is_err();
            sequencer.finish(number, Batch { outputs: out.outputs, bytes: out.bytes + 128, result });
            if failed {
                source.lock().0 = None;
            }
        }
    };
    let helpers = Helpers { run: &run, concurrency, threads: AtomicUsize::new(1) };
    std::thread::scope(|scope| {
        let (next_try, mut pieces) = (Cell::new(Instant::now() + WORTH_A_THREAD), 0);
        let on_batch = |asked: Instant| {
            // Only one thread at a time can take jobs. Unless doing them takes half as long, others only contend.
            next_try.set(next_try.get() + asked.elapsed() * 3 / 2);
            helpers.add_if_waiting(scope);
        };
        run(&on_batch, &mut |more| {
            let now = Instant::now();
            pieces += more;
            if (more >= PIECES_ALONE || (pieces >= PIECES_ALONE && now >= next_try.get()))
                && source.lock().0.is_some()
            {
                next_try.set(now + Duration::from_millis(5));
                while helpers.add(scope, &FOR_JOBS) {}
            }
        });
    });
    sequencer.queue.into_inner().outcome.unwrap_or(Ok(()))
}

/// Works until the jobs run out. It calls its first argument for each batch, with the time at which it asked for
/// that, and its second with the pieces of work that it is about to do.
type RunJobs<'a> = &'a (dyn Fn(&dyn Fn(Instant), &mut dyn FnMut(usize)) + Sync);

/// Starts the other threads of one [`in_order`].
struct Helpers<'a> {
    run: RunJobs<'a>,
    concurrency: &'a (dyn Fn() -> usize + Sync),
    /// With the caller's.
    threads: AtomicUsize,
}

impl Helpers<'_> {
    /// Each thread that takes a job starts the next, so there are never many more threads than jobs.
    fn add_if_waiting<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        if self.threads.load(Ordering::Relaxed) < (self.concurrency)() {
            self.add(scope, &FOR_WAITING);
        }
    }

    /// False if no thread could be had.
    fn add<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>, quota: &'static ThreadQuota) -> bool {
        let Some(permit) = quota.claim() else { return false };
        self.threads.fetch_add(1, Ordering::Relaxed);
        let help = move || {
            let _permit = permit;
            (self.run)(&|_| self.add_if_waiting(scope), &mut |_| {});
        };
        std::thread::Builder::new().name("transom-search".into()).spawn_scoped(scope, help).is_ok()
    }
}

/// Batches start small, so that a first page does little work past its last row. Gives the batch's number, and
/// whether it ends in a slow job.
fn take_batch<I: Iterator<Item = Result<J, Error>>, J>(
    source: &Mutex<(Option<I>, usize)>,
    most_jobs: usize,
    is_slow: &impl Fn(&J) -> bool,
    batch: &mut Vec<Result<J, Error>>,
) -> Option<(usize, bool)> {
    let (jobs, taken) = &mut *source.lock();
    let mut has_slow_job = false;
    while !has_slow_job && batch.len() < (1 + *taken / 2).min(most_jobs) {
        let job = jobs.as_mut().and_then(Iterator::next);
        let is_last = !matches!(job, Some(Ok(_)));
        has_slow_job = matches!(&job, Some(Ok(job)) if is_slow(job));
        batch.extend(job);
        if is_last {
            *jobs = None;
            break;
        }
    }
    (!batch.is_empty()).then(|| (std::mem::replace(taken, *taken + 1), has_slow_job))
}
