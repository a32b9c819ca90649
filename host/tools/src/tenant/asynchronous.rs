//! A tenant's methods for async callers. They need a tokio runtime with its timer on.
//!
//! Blocking work goes to a worker thread. Each kind of call has a number of threads for the whole
//! process, so that a flood of one kind cannot hold up another. A call that waits holds no thread, and
//! its wait counts toward its time limit. Dropping a future stops its work.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};
use tokio::sync::Semaphore;
use transom::{Answer, Cancel, Report, Request, on_worker_thread, unless_cancelled};

use super::Tenant;
use super::scope::Scope;
use crate::dispatcher::{CancelOnDrop, query_threads};
use crate::tools::{Call, NAMES, RUN, Reply, Tools};
use crate::{Failure, Job};

/// One for each tool, and a last for all else.
static THREADS: LazyLock<Vec<Semaphore>> =
    LazyLock::new(|| (0..=NAMES.len()).map(|_| Semaphore::new(query_threads())).collect());

/// For calls that were stopped while they waited. Their audit may block, so a flood of them that all
/// time out must not get a thread each.
static STOPPED: Semaphore = Semaphore::const_new(32);

impl Tenant {
    /// As [`Self::query`].
    pub async fn query_async(&self, request: Request, cancel: &Cancel) -> Result<Answer, Failure> {
        let op = json!(request)["op"].take();
        self.in_queue(op.as_str().unwrap_or_default(), cancel, |tenant, cancel| tenant.query(request, cancel))
            .await?
    }

    /// As [`Self::read_bytes`].
    pub async fn read_bytes_async(
        &self,
        path: &str,
        offset: u64,
        limit: Option<u64>,
        cancel: &Cancel,
    ) -> Result<Vec<u8>, Failure> {
        let path = path.to_owned();
        self.in_queue("read", cancel, move |tenant, cancel| tenant.read_bytes(&path, offset, limit, cancel))
            .await?
    }

    /// As [`Self::run`]. The guest runs on the caller's runtime, and yields each millisecond. The
    /// audit function gets the run's own line there too.
    pub async fn run_async(&self, job: Job, cancel: &Cancel) -> Result<Report, Failure> {
        self.scope()?.run(job, cancel).await
    }

    /// As [`Self::call_tool`]. A script runs as in [`Self::run_async`].
    pub async fn call_tool_async(
        &self,
        tools: &Tools,
        name: &str,
        arguments: Map<String, Value>,
        cancel: &Cancel,
    ) -> Result<Reply, Failure> {
        // A thread for each of a burst of runs would take the processor from the caller's own thread.
        if name == RUN
            && let Ok(Call::Run(job)) = tools.parse(name, arguments.clone())
        {
            let scope = self.scope()?;
            return Ok(tools.run_reply(scope.run(job, cancel).await));
        }
        let (tools, own_name) = (tools.clone(), name.to_owned());
        self.on_thread(name, cancel, move |scope, cancel, waited| {
            scope.call_tool(&tools, &own_name, arguments, cancel, waited)
        })
        .await
    }

    /// Does blocking `work` on a thread of those for the query `op`. Its `Cancel` has the time that is left.
    pub async fn in_queue<T: Send + 'static>(
        &self,
        op: &str,
        cancel: &Cancel,
        work: impl FnOnce(&Self, &Cancel) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let tenant = self.clone();
        self.on_thread(op, cancel, move |scope, cancel, waited| {
            work(&tenant, &scope.after_waiting(cancel, waited))
        })
        .await
    }

    /// `work` is told how long it waited for its thread.
    async fn on_thread<T: Send + 'static>(
        &self,
        kind: &str,
        cancel: &Cancel,
        work: impl FnOnce(&Scope, &Cancel, Duration) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let (scope, arrived) = (self.scope()?, Instant::now());
        let stop = CancelOnDrop(cancel.and(scope.view.cancel()));
        let threads = &THREADS[NAMES.iter().position(|name| *name == kind).unwrap_or(NAMES.len())];
        // Work that was stopped while it waited still goes ahead, only to fail at once and be logged.
        let deadline = scope.after_waiting(&stop.0, Duration::ZERO);
        let thread = match unless_cancelled(&deadline, threads.acquire()).await {
            Ok(thread) => thread,
            Err(_) => STOPPED.acquire().await,
        };
        let cancel = stop.0.clone();
        Ok(on_worker_thread(move || {
            let _thread = thread;
            work(&scope, &cancel, arrived.elapsed())
        })
        .await?)
    }
}

impl Scope {
    fn after_waiting(&self, cancel: &Cancel, waited: Duration) -> Cancel {
        cancel.clone().with_timeout(self.timeout.saturating_sub(waited))
    }
}
