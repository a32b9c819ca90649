//! Carries out many tool calls at once, on a bounded number of threads.
//!
//! Each tool has a queue of its own, so that a flood of one kind of call cannot hold up another: a
//! `read` starts at once however many `grep`s are waiting. A call that waits holds no thread, and
//! its wait counts toward its time limit.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Map, Value};
use tokio::sync::Semaphore;
use transom::{Cancel, Error, on_worker_thread};

use crate::tools::{Call, NAMES, RUN, Reply, Tools};
use crate::{Failure, Host};

/// Calls of one query that have a thread, on a machine of few cores. It is more than the cores, so
/// that a few long searches or slow hooks do not hold up a short one.
const LEAST_QUERY_THREADS: usize = 16;
/// Runs that have a thread beyond the sandbox's `concurrency`, since some may be compiling.
const EXTRA_RUN_THREADS: usize = 16;
/// Calls of one tool that are taken however short the operator's `queue` is.
const LEAST_CALLS: usize = 128;
/// More than any system gives a process.
const MOST_THREADS: usize = 1 << 20;

/// The calls of one tool.
struct ToolQueue {
    name: &'static str,
    thread_count: u32,
    threads: Arc<Semaphore>,
    /// For calls that have a thread or wait for one.
    calls: Semaphore,
}

impl ToolQueue {
    fn new(name: &'static str, threads: usize, queue: usize) -> Self {
        let threads = threads.clamp(1, MOST_THREADS);
        let calls =
            Semaphore::new(queue.saturating_add(threads.max(LEAST_CALLS)).min(Semaphore::MAX_PERMITS));
        Self { name, thread_count: threads as u32, threads: Arc::new(Semaphore::new(threads)), calls }
    }
}

/// Serves a choice of [`Tools`] from a [`Host`] to async callers.
pub struct Dispatcher {
    host: Arc<Host>,
    tools: Arc<Tools>,
    queues: [ToolQueue; NAMES.len()],
    all_calls: Cancel,
}

impl Dispatcher {
    /// No query has more than `most_query_threads` calls under way, which lets a front end keep
    /// them within its limit on open files.
    pub fn new(host: Host, tools: Tools, most_query_threads: usize) -> Self {
        let queues = NAMES.map(|name| {
            let threads = match name {
                RUN => host.limits().concurrency.saturating_add(EXTRA_RUN_THREADS),
                _ => query_threads().min(most_query_threads),
            };
            ToolQueue::new(name, threads, host.limits().queue)
        });
        Self { host: Arc::new(host), tools: Arc::new(tools), queues, all_calls: Cancel::new() }
    }

    /// Where calls are carried out.
    pub fn host(&self) -> &Host {
        &self.host
    }

    /// The tools that it serves.
    pub fn tools(&self) -> &Tools {
        &self.tools
    }

    /// Carries out one call. Dropping the future stops its work. The caller's own mistakes come back
    /// as a [`Reply`], and an error means that the host failed. It needs a tokio runtime's timer.
    pub async fn call(&self, name: &str, arguments: Map<String, Value>) -> Result<Reply, Error> {
        let arrived = Instant::now();
        let refuse = |failure: Failure| {
            self.host.log_refusal(name, &failure);
            Ok(self.tools.failure_reply(&failure))
        };
        let call = match self.tools.parse(name, arguments) {
            Ok(call) => call,
            Err(error) => return refuse(error.into()),
        };
        let queue = self.queues.iter().find(|queue| queue.name == name).expect("each tool has a queue");
        let limits = self.host.limits();
        let Ok(_admitted) = queue.calls.try_acquire() else {
            return refuse(
                Error::LimitExceeded { limit: "waiting calls", value: limits.queue as u64 }.into(),
            );
        };
        let time_limit = call.time_limit(limits);
        let Ok(thread) = tokio::time::timeout(time_limit, queue.threads.clone().acquire_owned()).await else {
            self.host.log(call.summary(), Error::TimedOut.kind(), arrived.elapsed());
            let text = format!(
                "timed-out: it waited all of its {time_limit:?} behind other calls of `{name}`; try again \
                 shortly, with fewer at once"
            );
            return Ok(Reply::error(text));
        };
        let stop = CancelOnDrop(self.all_calls.child());
        let (host, tools, cancel) = (self.host.clone(), self.tools.clone(), stop.0.clone());
        let (call, cancel) = after_waiting(call, cancel, time_limit.saturating_sub(arrived.elapsed()));
        on_worker_thread(move || {
            let _thread = thread;
            let reply = host.if_logged(|| Ok(tools.carry_out(&*host, call, &cancel)));
            reply.unwrap_or_else(|failure| tools.failure_reply(&failure))
        })
        .await
    }

    /// Cancels every call, and waits up to `patience` for them to end.
    pub async fn stop_calls(&self, patience: Duration) {
        self.all_calls.cancel();
        let all_ended = async {
            for queue in &self.queues {
                _ = queue.threads.acquire_many(queue.thread_count).await;
            }
        };
        _ = tokio::time::timeout(patience, all_ended).await;
    }
}

/// How many calls of one query have a thread.
pub(crate) fn query_threads() -> usize {
    (2 * std::thread::available_parallelism().map_or(1, usize::from)).max(LEAST_QUERY_THREADS)
}

/// Holds a call to the time that it has left. A run's clock starts only once it is compiled.
pub(crate) fn after_waiting(call: Call, cancel: Cancel, time_left: Duration) -> (Call, Cancel) {
    match call {
        Call::Query(..) => (call, cancel.with_timeout(time_left)),
        Call::Run(job) => (Call::Run(crate::Job { time_left: Some(time_left), ..job }), cancel),
    }
}

pub(crate) struct CancelOnDrop(pub(crate) Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
