//! A workspace and a sandbox, set up as the operator asked. Every command serves its requests here.

use std::sync::{Arc, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use serde_json::json;
use transom::{
    Answer, Cancel, Compiler, Error, Guest, Language, Limits, Report, Request, Run, Sandbox, SandboxError,
    View, Workspace, WorkspaceBuilder,
};

use crate::args::{LimitFlags, PolicyFlags};
use crate::audit::{Audit, Refused};
use crate::failure::Failure;
use crate::limits::Configured;

/// A caller that asked for a short run still waits this long for its guest to compile.
const COMPILE_PATIENCE: Duration = Duration::from_secs(10);

pub(crate) enum Program {
    Script(Language, String),
    /// In binary or as text.
    Wasm(Vec<u8>),
}

/// Something to run.
pub(crate) struct Job {
    pub(crate) program: Program,
    pub(crate) args: Vec<String>,
    pub(crate) repl: Option<String>,
    pub(crate) timeout: Option<Duration>,
    /// Its name, input and output.
    pub(crate) run: Run,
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
    /// `server` sets up the index of a host that serves many requests. A one-shot command has none.
    pub(crate) fn open(
        flags: PolicyFlags,
        limit_flags: &LimitFlags,
        server: Option<&dyn Fn(WorkspaceBuilder) -> WorkspaceBuilder>,
        compiler: Option<Compiler>,
    ) -> Result<Self, Failure> {
        let mut builder = Workspace::builder(flags.root)
            .hide(flags.hide)
            .deny(flags.deny)
            .allow(flags.allow)
            .portable(flags.portable);
        builder = flags.hide_from.into_iter().fold(builder, WorkspaceBuilder::hide_from);
        builder = flags.config.into_iter().fold(builder, WorkspaceBuilder::config);
        builder = flags.policy.iter().fold(builder, WorkspaceBuilder::hide_host_path);
        let workspace = server.into_iter().fold(builder, |builder, set_up| set_up(builder)).open()?;

        let mut limits = Limits::default();
        workspace.configured_limits::<Configured>()?.apply(&mut limits);
        limit_flags.configured().apply(&mut limits);
        let audit = flags.audit.map(|path| Audit::open(&path, &workspace)).transpose()?;
        let (view, is_long_lived) = (workspace.view(), server.is_some());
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

    /// Logs a request that could not be read.
    pub(crate) fn audit_refusal(&self, op: &str, failure: &Failure) {
        self.audit
            .iter()
            .for_each(|audit| audit.record(json!({ "op": op }), false, failure.kind, Duration::ZERO, &[]));
    }

    /// `on_start` is called once any compiling is over, when the run's own time begins.
    pub(crate) async fn run(
        &self,
        job: Job,
        cancel: &Cancel,
        on_start: impl FnOnce(),
    ) -> Result<Report, Failure> {
        let Some(audit) = &self.audit else { return self.run_in(&self.view, job, cancel, on_start).await };
        let mut request = match &job.program {
            Program::Script(language, code) => json!({ "op": "run", "language": language, "code": code }),
            Program::Wasm(wasm) => json!({ "op": "run", "wasm_bytes": wasm.len() }),
        };
        (request["args"], request["repl"]) = (json!(job.args), json!(job.repl));
        let mut record = RunRecord {
            audit,
            request,
            started: Instant::now(),
            refused: Refused::default(),
            outcome: json!("cancelled"),
        };
        let result = self
            .run_in(&audit.observe(&self.view, Some(record.refused.clone())), job, cancel, on_start)
            .await;
        record.outcome =
            result.as_ref().map_or_else(|failure| json!(failure.kind), |report| json!(report.outcome));
        result
    }

    async fn run_in(
        &self,
        view: &View,
        job: Job,
        cancel: &Cancel,
        on_start: impl FnOnce(),
    ) -> Result<Report, Failure> {
        let sandbox = self.sandbox()?;
        let run = job.run.args(job.args).cancel(cancel.clone());
        let run = job.repl.into_iter().fold(job.timeout.into_iter().fold(run, Run::timeout), Run::repl);
        Ok(match job.program {
            Program::Script(language, source) => {
                sandbox.prepare(language).await?;
                on_start();
                sandbox.script(view, language, &source, run).await?
            }
            Program::Wasm(wasm) => {
                let guest = load(sandbox, wasm, job.timeout).await?;
                on_start();
                guest.run(view, run).await?
            }
        })
    }
}

async fn load(sandbox: &Sandbox, wasm: Vec<u8>, timeout: Option<Duration>) -> Result<Guest, Failure> {
    let patience = timeout.map_or(Duration::MAX, |timeout| timeout.max(COMPILE_PATIENCE));
    let overrun =
        |_| Error::LimitExceeded { limit: "ms to compile a guest", value: patience.as_millis() as u64 };
    Ok(tokio::time::timeout(patience, sandbox.load(wasm)).await.map_err(overrun)??)
}

/// Logs a run when dropped, so that one whose future is dropped is logged too.
struct RunRecord<'a> {
    audit: &'a Audit,
    request: serde_json::Value,
    started: Instant,
    refused: Refused,
    outcome: serde_json::Value,
}

impl Drop for RunRecord<'_> {
    fn drop(&mut self) {
        let refused = self.refused.lock().unwrap_or_else(PoisonError::into_inner);
        self.audit.record(
            self.request.take(),
            false,
            self.outcome.as_str().unwrap_or_default(),
            self.started.elapsed(),
            &refused,
        );
    }
}
