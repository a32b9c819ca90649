//! A compiled command.

use std::sync::Arc;

use transom_fs::View;
use wasmtime::component::Component;
use wasmtime_wasi::p2::bindings::CommandPre;

use crate::run::State;
use crate::shared::Shared;
use crate::{Report, Run, SandboxError};

/// A `wasi:cli` command, compiled and linked. Load it once and run it many times; clones are cheap.
#[derive(Clone)]
pub struct Guest {
    sandbox: Arc<Shared>,
    command: Arc<CommandPre<State>>,
}

impl Guest {
    pub(crate) fn new(sandbox: &Arc<Shared>, component: &Component) -> Result<Self, SandboxError> {
        let command = CommandPre::new(sandbox.loader.link(component)?);
        let command = command
            .map_err(|cause| SandboxError::invalid(format!("it is not a `wasi:cli` command: {cause:#}")))?;
        Ok(Self { sandbox: sandbox.clone(), command: Arc::new(command) })
    }

    /// Runs a fresh instance that sees `view`. It needs a tokio runtime with its timer on, or
    /// [`Sandbox::block_on`](crate::Sandbox::block_on).
    pub async fn run(&self, view: &View, run: Run) -> Result<Report, SandboxError> {
        if run.repl.is_some() {
            return Err(SandboxError::InvalidGuest(
                "only a script can keep its variables in a `repl`".into(),
            ));
        }
        let scheduler = &self.sandbox.scheduler;
        let arguments = run.arguments("guest");
        let mut session = scheduler.admit(run, view).await?;
        let mut store = State::store(self.command.engine(), &scheduler.limits, &arguments);
        let call = async |store: &mut _| {
            let command = self.command.instantiate_async(&mut *store).await?;
            Ok(i32::from(command.wasi_cli_run().call_run(store).await?.is_err()))
        };
        let (report, _) = session.run(&mut store, view, call).await;
        // Its place in the pool must be free before the next run is admitted.
        drop(store);
        Ok(report)
    }
}
