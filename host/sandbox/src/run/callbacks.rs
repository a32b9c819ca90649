//! Runs that call an embedder's blocking code: its functions, and its observers of output and of calls.
//!
//! Such code cannot run on the guest's stack, which other languages' runtimes do not know, and it may
//! never return. Sending each call to another thread would cost far more than the call. So the whole
//! run moves to a worker thread, which polls it and, between polls, runs what the guest has queued in
//! its [`Callbacks`]. While a callback runs, the run's future lies where its caller can reach it. If
//! the callback outlasts the run, the caller takes the future back and ends it, which frees all but
//! the thread.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::Thread;
use std::time::Duration;

use tokio::sync::oneshot;
use transom_fs::View;

use super::{Report, Run, Scheduler};
use crate::SandboxError;
use crate::stop::{StopOnDrop, unless_cancelled};
use crate::threads::{owning_thread, panic_error, start_on_worker_thread};

/// How long a run that was stopped waits for its callbacks, so that its last output is passed on.
const GRACE: Duration = Duration::from_millis(50);

/// Threads that may be left in callbacks whose runs have ended. Past that, no such run starts.
const MOST_LEFT_BEHIND: usize = 1024;

static LEFT_BEHIND: AtomicUsize = AtomicUsize::new(0);
/// A run that has not yielded by now is in a slow query, and must not keep others from starting.
const LONGEST_START: Duration = Duration::from_millis(20);

type Ended = Result<Report, SandboxError>;
type Running = Pin<Box<dyn Future<Output = Ended> + Send>>;
type Callback = Box<dyn FnOnce() + Send>;

/// Wraps all that a run's own thread does. It must call its argument.
pub(super) type ThreadScope = Box<dyn FnOnce(&mut (dyn FnMut() + Send)) + Send>;

/// What waits to be run on a run's own thread, in order.
#[derive(Clone, Default)]
pub(crate) struct Callbacks(Arc<Mutex<VecDeque<Callback>>>);

impl Callbacks {
    /// Has `callback` run when the guest next yields, which it does at each tick.
    pub(super) fn push(&self, callback: impl FnOnce() + Send + 'static) {
        lock(&self.0).push_back(Box::new(callback));
    }

    /// Waits for `callback` to be run. None if it panicked.
    pub(crate) async fn call<T: Send + 'static>(
        &self,
        callback: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let (done, result) = oneshot::channel();
        self.push(move || _ = done.send(callback()));
        result.await.ok()
    }

    fn pop(&self) -> Option<Callback> {
        lock(&self.0).pop_front()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Where a run stands, between its thread and its caller.
enum Stage {
    /// Its thread is in a callback, or is waiting.
    Paused(Running),
    /// Its thread holds the future.
    Polled,
    Ended(Ended),
    /// The caller has taken it back, or has gone.
    Withdrawn,
}

struct Handover {
    stage: Mutex<Stage>,
    callbacks: Callbacks,
}

impl Handover {
    /// Puts `next` in place, and gives what was there. None if the run was withdrawn.
    fn swap(&self, next: Stage) -> Option<Stage> {
        let mut stage = lock(&self.stage);
        (!matches!(*stage, Stage::Withdrawn)).then(|| std::mem::replace(&mut *stage, next))
    }

    /// Takes the run from its thread, unless that is polling it.
    fn try_withdraw(&self) -> Option<Stage> {
        let mut stage = lock(&self.stage);
        (!matches!(*stage, Stage::Polled)).then(|| std::mem::replace(&mut *stage, Stage::Withdrawn))
    }

    /// The work of the run's own thread.
    fn drive(&self) {
        let signal = Arc::new(WakeThread { thread: std::thread::current(), is_woken: false.into() });
        let waker = Waker::from(signal.clone());
        while let Some(Stage::Paused(mut running)) = self.swap(Stage::Polled) {
            let poll = || owning_thread(|| running.as_mut().poll(&mut Context::from_waker(&waker)));
            let next = match catch_unwind(AssertUnwindSafe(poll)) {
                Ok(Poll::Pending) => Stage::Paused(running),
                Ok(Poll::Ready(ended)) => Stage::Ended(ended),
                Err(_) => Stage::Ended(Err(host_failure())),
            };
            let has_ended = matches!(next, Stage::Ended(_));
            if self.swap(next).is_none() {
                return;
            }
            while let Some(callback) = self.callbacks.pop() {
                _ = catch_unwind(AssertUnwindSafe(callback));
            }
            if has_ended {
                return;
            }
            signal.wait();
        }
    }
}

impl Drop for Handover {
    /// Both its caller, who counted it, and its thread have let go.
    fn drop(&mut self) {
        LEFT_BEHIND.fetch_sub(1, SeqCst);
    }
}

fn host_failure() -> SandboxError {
    SandboxError::Unavailable(panic_error().to_string())
}

/// The caller's hold on a run. Once it is dropped, no further callback starts.
struct Caller(Arc<Handover>);

impl Drop for Caller {
    fn drop(&mut self) {
        LEFT_BEHIND.fetch_add(1, SeqCst);
        drop(self.0.swap(Stage::Withdrawn));
        while self.0.callbacks.pop().is_some() {}
    }
}

struct WakeThread {
    thread: Thread,
    /// A callback may park the thread too, and so use up the token that `unpark` leaves.
    is_woken: AtomicBool,
}

impl WakeThread {
    fn wait(&self) {
        if !self.is_woken.swap(false, SeqCst) {
            // The caller may withdraw the run, and with it the timer that would wake this thread.
            std::thread::park_timeout(GRACE);
        }
    }
}

impl Wake for WakeThread {
    fn wake(self: Arc<Self>) {
        self.is_woken.store(true, SeqCst);
        self.thread.unpark();
    }
}

/// Carries out `start(run)` on a thread that also runs its callbacks.
pub(crate) async fn on_own_thread<F: Future<Output = Ended> + Send + 'static>(
    mut run: Run,
    view: &View,
    scheduler: &Scheduler,
    start: impl FnOnce(Run) -> F,
) -> Ended {
    SandboxError::check(
        LEFT_BEHIND.load(SeqCst),
        MOST_LEFT_BEHIND,
        "functions that have outlived their runs",
    )?;
    let stop = StopOnDrop(run.cancel.and(view.cancel()).with_timeout(run.time_limit(&scheduler.limits)));
    run.cancel = stop.0.clone();
    let (scope, callbacks) = (run.thread_scope.take(), run.callbacks.clone());
    // A run that is stopped while it waits goes ahead, only to end at once.
    let starting = unless_cancelled(&stop.0, scheduler.starts.acquire()).await;
    let (has_yielded, yielded) = oneshot::channel::<()>();
    let (mut running, mut has_yielded) = (Box::pin(start(run)), Some(has_yielded));
    let running = poll_fn(move |context| {
        let _until_polled = has_yielded.take();
        running.as_mut().poll(context)
    });
    let stage = Mutex::new(Stage::Paused(Box::pin(running)));
    let handover = Arc::new(Handover { stage, callbacks });
    let caller = Caller(handover.clone());
    let (is_done, mut done) = oneshot::channel::<()>();
    start_on_worker_thread(move || {
        let mut is_done = Some(is_done);
        let mut drive = || {
            handover.drive();
            is_done.take();
        };
        match scope {
            Some(scope) => scope(&mut drive),
            None => drive(),
        }
    })
    .map_err(|error| SandboxError::Unavailable(error.to_string()))?;
    _ = tokio::time::timeout(LONGEST_START, yielded).await;
    drop(starting);

    if unless_cancelled(&stop.0, &mut done).await.is_err() {
        _ = tokio::time::timeout(GRACE, done).await;
    }
    loop {
        match caller.0.try_withdraw() {
            Some(Stage::Ended(ended)) => return ended,
            Some(Stage::Paused(running)) => {
                // Nothing will run its callbacks now, so it must not go on.
                stop.0.cancel();
                return running.await;
            }
            Some(Stage::Polled | Stage::Withdrawn) => return Err(host_failure()),
            None => tokio::time::sleep(Duration::from_millis(1)).await,
        }
    }
}
