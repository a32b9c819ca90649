//! What a sandbox's guests, interpreters and policies all need. It holds none of them: a repl keeps
//! its view, and so a policy, which would then keep the repl.

use std::sync::{Arc, OnceLock};

use tokio::runtime::Runtime;

use crate::Limits;
use crate::loader::Loader;
use crate::run::Scheduler;

pub(crate) struct Shared {
    pub(crate) scheduler: Scheduler,
    pub(crate) loader: Arc<Loader>,
    runtime: OnceLock<Runtime>,
}

impl Shared {
    pub(crate) fn new(loader: Loader, limits: Limits) -> std::io::Result<Self> {
        let scheduler = Scheduler::new(loader.engines(), limits)?;
        Ok(Self { scheduler, loader: Arc::new(loader), runtime: OnceLock::new() })
    }

    pub(crate) fn runtime(&self) -> &Runtime {
        self.runtime.get_or_init(|| {
            let runtime = tokio::runtime::Builder::new_multi_thread()
                .worker_threads(1)
                .thread_name("transom-runtime")
                .enable_time()
                .build();
            runtime.expect("a runtime with no I/O driver needs only a thread")
        })
    }
}

impl Drop for Shared {
    /// The last handle may be dropped in an async task, where a runtime must not wait.
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
