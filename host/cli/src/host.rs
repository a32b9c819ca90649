//! A workspace and a sandbox, set up as the operator asked. Every command serves its requests here.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use serde_json::json;
use transom::{
    Answer, Cancel, Compiler, Limits, Report, Request, Sandbox, SandboxError, View, Workspace,
    WorkspaceBuilder,
};

use crate::args::{IndexFlags, LimitFlags, PolicyFlags};
use crate::audit::{Audit, Tally};
use crate::failure::Failure;
use crate::job::Job;
use crate::limits::configured_limits;

/// Whether a host serves one request or many.
#[derive(Clone, Copy)]
pub(crate) enum Life<'a> {
    Command { index: bool },
    Server(&'a IndexFlags),
}

pub(crate) struct Host {
    pub(crate) workspace: Workspace,
    pub(crate) limits: Limits,
    view: View,
    audit: Option<Arc<Audit>>,
    /// Made when first needed, since a plain query has no use for it.
    sandbox: OnceLock<Result<Sandbox, SandboxError>>,
    compiler: Option<Compiler>,
    is_long_lived: bool,
}

impl Host {
    pub(crate) fn open(
        flags: PolicyFlags,
        limit_flags: &LimitFlags,
        life: Life<'_>,
        compiler: Option<Compiler>,
    ) -> Result<Self, Failure> {
        let mut builder = Workspace::builder(flags.root)
            .hide(flags.hide)
            .deny(flags.deny)
            .allow(flags.allow)
            .portable(flags.portable);
        builder = flags.hide_from.into_iter().fold(builder, WorkspaceBuilder::hide_from);
        builder = flags.config.into_iter().fold(builder, WorkspaceBuilder::config);
        builder = flags.policy.iter().chain(&flags.own_files).fold(builder, WorkspaceBuilder::hide_host_path);
        let workspace = match life {
            Life::Command { index } => builder.index(index),
            Life::Server(flags) => flags.apply(builder),
        };
        let workspace = workspace.open()?;

        let mut limits = configured_limits(&workspace)?;
        limit_flags.configured().apply(&mut limits);
        let audit = flags.audit.map(|path| Audit::open(&path, &workspace)).transpose()?;
        let (view, is_long_lived) = (workspace.view(), matches!(life, Life::Server(_)));
        let mut host =
            Self { workspace, limits, view, audit, sandbox: OnceLock::new(), compiler, is_long_lived };
        for path in flags.policy {
            let unusable = |cause: &dyn std::fmt::Display| {
                Failure::other(format!("the policy {}: {cause}", path.display()))
            };
            let (sandbox, wasm) = (host.sandbox()?, std::fs::read(&path).map_err(|error| unusable(&error))?);
            let policy = sandbox.block_on(sandbox.load_policy(wasm)).map_err(|error| unusable(&error))?;
            host.view = host.view.narrow(policy);
        }
        Ok(host)
    }

    pub(crate) fn sandbox(&self) -> Result<&Sandbox, Failure> {
        let build = || {
            let builder = Sandbox::builder().limits(self.limits.clone()).long_lived(self.is_long_lived);
            self.compiler
                .iter()
                .cloned()
                .fold(builder, |builder, compiler| builder.compiler(compiler))
                .build()
        };
        self.sandbox.get_or_init(build).as_ref().map_err(|error| error.clone().into())
    }

    /// The view for one request of a client's, which stops at the operator's time limit.
    pub(crate) fn view(&self, cancel: &Cancel) -> View {
        let view = self.view.with_cancel(cancel.clone().with_timeout(self.limits.timeout));
        self.audit.iter().fold(view, |view, audit| audit.observe(&view, None))
    }

    /// Answers a request whose absolute paths are the host's.
    pub(crate) fn answer(view: &View, mut request: Request) -> Result<Answer, Failure> {
        view.localize(&mut request)?;
        Ok(view.answer(&request)?)
    }

    /// Withholds what `serve` gives if the audit log lost a line meanwhile.
    pub(crate) fn if_logged<T>(&self, serve: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
        let lost_lines = || self.audit.as_ref().map(|audit| audit.lost_lines());
        let (before, served) = (lost_lines(), serve()?);
        let unlogged =
            || Failure::other("the request could not be logged; the operator's log has the details");
        if lost_lines() == before { Ok(served) } else { Err(unlogged()) }
    }

    /// Logs a request that no view saw: one that could not be read, or the operator's `why`.
    pub(crate) fn log(&self, request: serde_json::Value, outcome: &str, duration: Duration) {
        if let Some(audit) = &self.audit {
            audit.record(request, false, outcome, duration, &[]);
        }
    }

    pub(crate) fn log_refusal(&self, op: &str, failure: &Failure) {
        self.log(json!({ "op": format!("{op:.40}") }), failure.kind, Duration::ZERO);
    }

    /// `on_start` is called once any compiling is over, when the run's own time begins.
    pub(crate) async fn run(
        &self,
        job: Job,
        cancel: &Cancel,
        on_start: impl FnOnce(),
    ) -> Result<Report, Failure> {
        let sandbox = self.sandbox()?;
        let Some(audit) = &self.audit else { return job.run(sandbox, &self.view, cancel, on_start).await };
        let mut record = RunRecord {
            audit,
            request: job.summary(),
            started: Instant::now(),
            tally: Arc::default(),
            outcome: json!("cancelled"),
        };
        let result =
            job.run(sandbox, &audit.observe(&self.view, Some(record.tally.clone())), cancel, on_start).await;
        record.outcome =
            result.as_ref().map_or_else(|failure| json!(failure.kind), |report| json!(report.outcome));
        result
    }
}

/// Logs a run when dropped, so that one whose future is dropped is logged too.
struct RunRecord<'a> {
    audit: &'a Audit,
    request: serde_json::Value,
    started: Instant,
    tally: Arc<Mutex<Tally>>,
    outcome: serde_json::Value,
}

impl Drop for RunRecord<'_> {
    fn drop(&mut self) {
        let tally = self.tally.lock().unwrap_or_else(PoisonError::into_inner);
        if tally.unlogged > 0 {
            self.request["unlogged_queries"] = json!(tally.unlogged);
        }
        self.audit.record(
            self.request.take(),
            false,
            self.outcome.as_str().unwrap_or_default(),
            self.started.elapsed(),
            &tally.refused,
        );
    }
}
