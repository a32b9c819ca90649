//! What a sandbox's guests, interpreters and policies all need: the scheduler, the loader, and an
//! async runtime for callers that have none.
//!
//! It holds no guest, interpreter or policy itself. A repl keeps its view, and so a policy, which
//! would then keep the repl alive in a cycle.

use std::sync::Arc;

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::oneshot;
use transom_fs::MemoryBudget;

use crate::Limits;
use crate::loader::Loader;
use crate::run::Scheduler;
use crate::threads::start_thread;

pub(crate) struct Shared {
    pub(crate) scheduler: Scheduler,
    pub(crate) loader: Arc<Loader>,
    runtime: Handle,
    /// Dropping this ends the runtime's thread.
    _keeps_runtime: oneshot::Sender<()>,
}

impl Shared {
    pub(crate) fn new(loader: Loader, limits: Limits, budget: MemoryBudget) -> wasmtime::Result<Self> {
        let scheduler = Scheduler::new(loader.engines(), limits, budget)?;
        // A multi-threaded runtime would panic if the system refused it a thread, so we start our own.
        let runtime = Builder::new_current_thread().enable_time().build()?;
        let (handle, (keeps_runtime, dropped)) = (runtime.handle().clone(), oneshot::channel());
        let runtime = BackgroundRuntime(Some(runtime));
        start_thread("transom-runtime", move || runtime.drive_until(dropped))?;
        Ok(Self { scheduler, loader: Arc::new(loader), runtime: handle, _keeps_runtime: keeps_runtime })
    }

    /// Has timers, and runs background tasks.
    pub(crate) fn runtime(&self) -> &Handle {
        &self.runtime
    }
}

/// A runtime that may be dropped inside an async task, as it is if its thread fails to start there.
struct BackgroundRuntime(Option<Runtime>);

impl BackgroundRuntime {
    fn drive_until(self, end: impl Future) {
        self.0.as_ref().map(|runtime| runtime.block_on(end));
    }
}

impl Drop for BackgroundRuntime {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
