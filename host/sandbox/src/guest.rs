//! A compiled command, which is either a `wasi:cli` component or a WASI preview 1 module.
//!
//! The two differ only in how they are started. Both get the same store, and so the same view,
//! limits and report.

use std::sync::Arc;

use transom_fs::View;
use wasmtime::{Engine, InstancePre, Store};
use wasmtime_wasi::p2::bindings::CommandPre;

use crate::compile::Compiled;
use crate::run::{State, on_own_thread};
use crate::shared::Shared;
use crate::wasi::preview1;
use crate::{Report, Run, SandboxError};

/// A command, compiled and linked. Load it once and run it many times; clones are cheap.
#[derive(Clone)]
pub struct Guest {
    sandbox: Arc<Shared>,
    command: Arc<Command>,
}

enum Command {
    Component(CommandPre<State>),
    Module(InstancePre<State>),
}

impl Command {
    fn engine(&self) -> &Engine {
        match self {
            Self::Component(command) => command.engine(),
            Self::Module(command) => command.module().engine(),
        }
    }

    /// Runs a new instance, and gives its exit code if it returns.
    async fn call(&self, store: &mut Store<State>) -> wasmtime::Result<i32> {
        match self {
            Self::Component(command) => {
                let command = command.instantiate_async(&mut *store).await?;
                Ok(i32::from(command.wasi_cli_run().call_run(store).await?.is_err()))
            }
            Self::Module(command) => preview1::run(command, store).await.map(|()| 0),
        }
    }
}

impl Guest {
    pub(crate) fn new(sandbox: &Arc<Shared>, compiled: &Compiled) -> Result<Self, SandboxError> {
        let command = match compiled {
            Compiled::Module(module) => Command::Module(sandbox.loader.link_module(module)?),
            Compiled::Component(_) => {
                CommandPre::new(sandbox.loader.link(compiled)?).map(Command::Component).map_err(|cause| {
                    SandboxError::invalid(format!("it is not a `wasi:cli` command: {cause:#}"))
                })?
            }
        };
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
        if !run.has_callbacks() {
            return self.run_here(view, run).await;
        }
        let (guest, own_view) = (self.clone(), view.clone());
        let start = |run| async move { guest.run_here(&own_view, run).await };
        on_own_thread(run, view, &self.sandbox.scheduler, start).await
    }

    async fn run_here(&self, view: &View, run: Run) -> Result<Report, SandboxError> {
        let scheduler = &self.sandbox.scheduler;
        let arguments = run.arguments("guest");
        let mut session = scheduler.admit(run, view).await?;
        let mut store = State::store(self.command.engine(), &scheduler.limits, &arguments);
        let call = async |store: &mut _| self.command.call(store).await;
        let (report, _) = session.run(&mut store, view, call).await;
        // Its slot in the pool must be free before the next run is admitted.
        drop(store);
        Ok(report)
    }
}
