//! Where blocking work runs.
//!
//! A thread that only drives one run, as under [`Sandbox::block_on`](crate::Sandbox::block_on), may
//! block, so its work runs in place. Any other work goes to a worker thread. The workers are our
//! own rather than tokio's, because tokio panics, or queues the work for ever, when the system
//! refuses it a thread. There is no bound on them here: the limits on runs and calls are the bound.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::ThreadId;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::oneshot;
use transom_fs::Error;

/// How long a worker waits for more work before it exits.
const KEEP_ALIVE: Duration = Duration::from_secs(10);

thread_local! {
    static OWNS_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread does nothing but the run that it is polling, and so may block.
pub(crate) fn owns_thread() -> bool {
    OWNS_THREAD.get()
}

/// Runs `work` with [`owns_thread`] true.
pub(crate) fn owning_thread<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            OWNS_THREAD.set(self.0);
        }
    }
    let _restore = Restore(OWNS_THREAD.replace(true));
    work()
}

/// Runs `work` where it cannot hold up an async runtime: here if this thread may block or no other
/// can be started, and otherwise on a worker. None if it panicked there.
pub(crate) async fn off_runtime<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    match (!owns_thread()).then(Worker::claim) {
        Some(Ok(worker)) => worker.run(work).await.ok(),
        None | Some(Err(_)) => Some(work()),
    }
}

/// Runs blocking work, such as a query, on another thread. Unlike tokio's `spawn_blocking`, it
/// fails with an error if the system refuses a thread. Dropping the future does not stop the work.
pub async fn on_worker_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    Worker::claim()?.run(work).await.map_err(|_| panic_error())
}

/// As [`on_worker_thread`], for work that has no result to wait for.
pub(crate) fn start_on_worker_thread(work: impl FnOnce() + Send + 'static) -> Result<(), Error> {
    Worker::claim().map(|worker| drop(worker.run(work)))
}

/// What a caller is told of a panic, whose own message may hold host paths.
pub(crate) fn panic_error() -> Error {
    Error::Other("the host failed; the operator's log has the details".into())
}

/// Starts a thread, with an error that names the likely cause if the system refuses.
pub(crate) fn start_thread(
    name: &str,
    work: impl FnOnce() + Send + 'static,
) -> Result<std::thread::Thread, Error> {
    let started = std::thread::Builder::new().name(name.into()).spawn(work);
    started.map(|handle| handle.thread().clone()).map_err(|cause| {
        Error::Other(format!(
            "a thread cannot be started: {cause}; raise the limit on processes (`ulimit -u`, or a \
             container's `pids.max`)"
        ))
    })
}

/// A piece of work. It calls its argument just before it gives its result, so that a caller who
/// asks again at once finds the worker idle and does not start another.
type Task = Box<dyn FnOnce(&dyn Fn()) + Send>;

/// A thread that is waiting for one task.
struct Worker {
    tasks: Sender<Task>,
    thread: ThreadId,
    /// A forked child inherits the list of idle workers, but not their threads.
    process: u32,
}

/// The most recently used is last.
fn idle_workers() -> MutexGuard<'static, Vec<Worker>> {
    static IDLE: Mutex<Vec<Worker>> = Mutex::new(Vec::new());
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Worker {
    /// An idle worker, or else a new one. The caller must give it a task.
    fn claim() -> Result<Self, Error> {
        let process = std::process::id();
        let idle = idle_workers().pop_if(|worker| worker.process == process);
        if let Some(worker) = idle {
            return Ok(worker);
        }
        let (tasks, inbox) = mpsc::channel();
        let own_tasks = tasks.clone();
        let thread = start_thread("transom-worker", move || serve(&inbox, &own_tasks))?.id();
        Ok(Self { tasks, thread, process })
    }

    /// The result is dropped unsent if `work` panics.
    fn run<T: Send + 'static>(self, work: impl FnOnce() -> T + Send + 'static) -> oneshot::Receiver<T> {
        let ((done, result), runtime) = (oneshot::channel(), Handle::try_current().ok());
        _ = self.tasks.send(Box::new(move |become_idle| {
            // An embedder's hook may use its runtime, as it could on one of tokio's threads.
            let _inside = runtime.as_ref().map(Handle::enter);
            let outcome = catch_unwind(AssertUnwindSafe(work));
            become_idle();
            _ = outcome.map(|value| done.send(value));
        }));
        result
    }
}

fn serve(inbox: &Receiver<Task>, tasks: &Sender<Task>) {
    let (thread, process) = (std::thread::current().id(), std::process::id());
    loop {
        if let Ok(task) = inbox.recv_timeout(KEEP_ALIVE) {
            task(&|| idle_workers().push(Worker { tasks: tasks.clone(), thread, process }));
            continue;
        }
        // A worker that is no longer listed has been claimed, and its task is on the way.
        if idle_workers().extract_if(.., |worker| worker.thread == thread).count() > 0 {
            return;
        }
    }
}
