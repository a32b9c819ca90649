//! A workspace, a sandbox and an audit log, set up as the operator asked.
//!
//! The workspace and the sandbox are charged to one memory budget. Each request gets a view with
//! its own deadline, whose queries go to the audit log. The sandbox is made when first needed,
//! since a plain query has no use for it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use serde::Serialize;
use transom::{
    Answer, Cancel, Compiler, Error, IndexCoverage, IndexStatus, Limits, MemoryBudget, OpenError, Parsers,
    Report, Request, Sandbox, SandboxBuilder, SandboxError, View, Workspace, WorkspaceBuilder,
};

use crate::audit::Audit;
use crate::{Failure, Job, LimitOverrides};

/// Opens a workspace, and gives the limits that its configuration file and then `overrides` set.
/// Its [`View::memory_budget`] is of their `total_memory`, and is the one to give a sandbox.
pub fn open_workspace(
    builder: WorkspaceBuilder,
    overrides: &LimitOverrides,
) -> Result<(Workspace, Limits), OpenError> {
    let (limits, budget) = limits_and_budget(&builder, overrides)?;
    Ok((builder.index_cache_size(limits.cache_size).memory_budget(budget).open()?, limits))
}

/// The first half of [`open_workspace`], for a front end whose mounts need the budget before it opens.
pub fn limits_and_budget(
    builder: &WorkspaceBuilder,
    overrides: &LimitOverrides,
) -> Result<(Limits, MemoryBudget), OpenError> {
    let mut limits = Limits::default();
    builder.configured_limits::<LimitOverrides>()?.apply(&mut limits);
    overrides.apply(&mut limits);
    crate::allocator::fit_to(limits.total_memory);
    let budget = shared_budget(limits.total_memory);
    Ok((limits, budget))
}

/// Workspaces with the same `total_memory` share one budget, since the limit is on their sum.
fn shared_budget(limit: usize) -> MemoryBudget {
    static BUDGETS: Mutex<BTreeMap<usize, MemoryBudget>> = Mutex::new(BTreeMap::new());
    if limit == MemoryBudget::default_limit() {
        return MemoryBudget::for_process();
    }
    let mut budgets = BUDGETS.lock().unwrap_or_else(PoisonError::into_inner);
    budgets.entry(limit).or_insert_with(|| MemoryBudget::new(limit)).clone()
}

/// Gives a workspace the built-in parsers and then the operator's extractors, those of the configuration
/// file first. It hides their own files.
pub(crate) fn with_parsers(
    builder: WorkspaceBuilder,
    extractors: Vec<(String, PathBuf)>,
    limits: &Limits,
    compiler: &Option<Compiler>,
) -> Result<WorkspaceBuilder, Failure> {
    let parsers = compiler.iter().cloned().fold(Parsers::new().limits(limits), Parsers::compiler);
    let mut all = builder.configured_extractors()?.into_iter().chain(extractors);
    all.try_fold(parsers.add_to(builder), |builder, (glob, path)| {
        let unusable = |cause: &dyn std::fmt::Display| {
            Failure::other(format!("the extractor {}: {cause}", path.display()))
        };
        let wasm = std::fs::read(&path).map_err(|error| unusable(&error))?;
        let extractor = parsers.load_extractor(wasm).map_err(|error| unusable(&error))?;
        Ok(builder.extractor([glob], extractor).hide_host_path(path))
    })
}

/// A sandbox that is charged to the workspace's budget.
pub(crate) fn sandbox(
    workspace: &Workspace,
    limits: &Limits,
    compiler: &Option<Compiler>,
    is_long_lived: bool,
) -> Result<Sandbox, SandboxError> {
    let builder = Sandbox::builder().limits(limits.clone()).long_lived(is_long_lived);
    let builder = builder.memory_budget(workspace.memory_budget().clone());
    compiler.iter().cloned().fold(builder, SandboxBuilder::compiler).build()
}

/// Answers a request whose absolute paths are the host's.
pub fn answer(view: &View, mut request: Request) -> Result<Answer, Error> {
    view.localize(&mut request)?;
    view.answer(&request)
}

/// How a workspace's index stands, as front ends report it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// How far the index has got.
    pub index: IndexStatus,
    /// How much of the tree is watched and indexed, if there is an index.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<IndexCoverage>,
}

impl Status {
    /// The workspace's status now.
    pub fn of(workspace: &Workspace) -> Self {
        let index = workspace.index_status();
        Self { index, coverage: (index != IndexStatus::Off).then(|| workspace.index_coverage()) }
    }
}

/// What a [`Host`] is given besides its workspace.
#[derive(Default)]
pub struct HostOptions {
    /// These win over the configuration file's.
    pub limits: LimitOverrides,
    /// Components that export `fs-access`. Each narrows what callers see.
    pub policies: Vec<PathBuf>,
    /// Globs, each with a component of the world `extractor` for the files that match. The last match wins.
    pub extractors: Vec<(String, PathBuf)>,
    /// The file that each query and run is logged to.
    pub audit: Option<PathBuf>,
    /// Whether it will serve many requests, so that keeping interpreters ready pays.
    pub is_long_lived: bool,
    /// For a program that is not its own compiler.
    pub compiler: Option<Compiler>,
}

/// Serves one operator's queries and runs.
pub struct Host {
    workspace: Workspace,
    limits: Limits,
    view: View,
    audit: Audit,
    sandbox: OnceLock<Result<Sandbox, SandboxError>>,
    compiler: Option<Compiler>,
    is_long_lived: bool,
}

impl Host {
    /// Opens the workspace and the audit log, and loads the policy components.
    pub fn open(builder: WorkspaceBuilder, options: HostOptions) -> Result<Self, Failure> {
        let HostOptions { limits, policies, extractors, audit, is_long_lived, compiler } = options;
        let builder = policies.iter().fold(builder, WorkspaceBuilder::hide_host_path);
        let (limits, budget) = limits_and_budget(&builder, &limits)?;
        let builder = builder.index_cache_size(limits.cache_size);
        let workspace =
            with_parsers(builder, extractors, &limits, &compiler)?.memory_budget(budget).open()?;
        let audit = audit.map(|path| Audit::open(&path, &workspace)).transpose()?.unwrap_or_default();
        let view = workspace.view();
        let mut host =
            Self { workspace, limits, view, audit, sandbox: OnceLock::new(), compiler, is_long_lived };
        for path in policies {
            let unusable = |cause: &dyn std::fmt::Display| {
                Failure::other(format!("the policy {}: {cause}", path.display()))
            };
            let (sandbox, wasm) = (host.sandbox()?, std::fs::read(&path).map_err(|error| unusable(&error))?);
            let policy = sandbox.block_on(sandbox.load_policy(wasm)).map_err(|error| unusable(&error))?;
            host.view = host.view.narrow(policy);
        }
        Ok(host)
    }

    /// The limits in force.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The workspace, for its [`Status`]. Callers' queries go to [`Self::view`], which has the policy
    /// components and the audit log.
    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// The sandbox, which is made on the first call.
    pub fn sandbox(&self) -> Result<&Sandbox, Failure> {
        let build = || sandbox(&self.workspace, &self.limits, &self.compiler, self.is_long_lived);
        self.sandbox.get_or_init(build).as_ref().map_err(|error| error.clone().into())
    }

    /// The view for one request of a client's, which stops at the operator's time limit.
    pub fn view(&self, cancel: &Cancel) -> View {
        let view = self.view.with_cancel(cancel.clone().with_timeout(self.limits.timeout));
        self.audit.observe(view)
    }

    /// Withholds what `serve` gives if the audit log lost a line meanwhile.
    pub fn if_logged<T>(&self, serve: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
        let lost_before = self.audit.lost_lines();
        self.audit.if_logged(lost_before, serve())
    }

    /// Logs a request that no view saw: one that could not be read, or the operator's `why`.
    pub fn log(&self, request: serde_json::Value, outcome: &str, duration: Duration) {
        self.audit.record(request, false, outcome, duration, &[]);
    }

    /// Logs a request that was refused before it could be read.
    pub fn log_refusal(&self, op: &str, failure: &Failure) {
        self.audit.record_refusal(op, failure);
    }

    /// Runs a job, and logs it and its queries. `on_start` is called once any compiling is over,
    /// when the run's own time begins.
    pub async fn run(&self, job: Job, cancel: &Cancel, on_start: impl FnOnce()) -> Result<Report, Failure> {
        self.audit.run(job, self.sandbox()?, &self.view, cancel, on_start).await
    }
}
