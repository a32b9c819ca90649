//! What one tenant may see and take, and how its requests are served.
//!
//! Every way in passes through here, so the tenant's limits and audit hold for all alike.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};
use transom::{Answer, Cancel, Error, FsAccess, HookError, Kind, Report, Request, Verdict, View};

use super::shared::Shared;
use super::{Hooks, NarrowOptions, lock};
use crate::audit::Audit;
use crate::tools::{CallTarget, Reply, Tools};
use crate::{Failure, Job, answer};

#[derive(Clone)]
pub(super) struct Scope {
    pub(super) shared: Arc<Shared>,
    /// Its switch is thrown when this tenant, or one that it was narrowed from, is closed.
    pub(super) view: View,
    pub(super) timeout: Duration,
    memory: usize,
    audit: Audit,
}

impl Scope {
    pub(super) fn whole(shared: Shared, hooks: Hooks) -> Result<Self, Failure> {
        let mut view = shared.workspace.view();
        if hooks.audit.is_some() {
            // A view with a hook is never queried on a guest's stack, where the audit function must not run.
            view = view.narrow(view.rules::<&str>(&[], &[])?);
        }
        let (timeout, memory) = (shared.limits.timeout, shared.limits.memory);
        Self { shared: shared.into(), view, timeout, memory, audit: Audit::default() }.with_hooks(hooks)
    }

    pub(super) fn narrow(&self, options: NarrowOptions, cancel: &Cancel) -> Result<Self, Failure> {
        let NarrowOptions { root, hide, deny, timeout, memory, hooks } = options;
        if timeout.is_some_and(|timeout| timeout.is_zero()) {
            return Err(Error::invalid_request("timeout", "it must be above 0").into());
        }
        let mut view = self.unlogged_view(cancel);
        if let Some(mut dir) = root {
            if dir.is_empty() {
                return Err(Error::invalid_request("root", "it must name a directory").into());
            }
            view.localize_path(&mut dir)?;
            view = view.with_root(&dir)?;
        }
        // Even with no rules this makes a policy of its own, and so repls of its own.
        let view = view.narrow(view.rules(&hide, &deny)?).with_cancel(self.view.cancel().child());
        let timeout = timeout.into_iter().fold(self.timeout, Duration::min);
        let memory = memory.into_iter().fold(self.memory, usize::min);
        Self { view, timeout, memory, ..self.clone() }.with_hooks(hooks)
    }

    fn with_hooks(mut self, hooks: Hooks) -> Result<Self, Failure> {
        if let Some(file) = hooks.policy {
            self.view = self.narrowed_by_component(&file)?;
        }
        if let Some(hook) = hooks.fs_access {
            self.view = self.view.narrow(BoxedHook(hook));
        }
        Ok(Self { audit: self.audit.extended(hooks.label, hooks.audit), ..self })
    }

    /// The component's own file is hidden, as the operator's other policy files are.
    fn narrowed_by_component(&self, file: &Path) -> Result<View, Failure> {
        let unreadable = |error| Failure::other(format!("the policy {}: {error}", file.display()));
        let (wasm, sandbox) = (std::fs::read(file).map_err(unreadable)?, self.shared.sandbox()?);
        let policy = sandbox.block_on(sandbox.load_policy(wasm))?;
        let mut own = file.canonicalize().map_err(unreadable)?.to_string_lossy().into_owned();
        let own = self.view.localize_path(&mut own).ok().map(|()| own.trim_start_matches('/').to_owned());
        let hide_own = move |path: &str, _| match own.as_deref() == Some(path) {
            true => Verdict::Hide,
            false => Verdict::Allow,
        };
        Ok(self.view.narrow(hide_own).narrow(policy))
    }

    fn unlogged_view(&self, cancel: &Cancel) -> View {
        self.view.with_cancel(cancel.and(self.view.cancel()).with_timeout(self.timeout))
    }

    fn start_request(&self) -> OneRequest<'_> {
        OneRequest { scope: self, audit: self.audit.for_request() }
    }

    pub(super) fn query(&self, request: Request, cancel: &Cancel) -> Result<Answer, Failure> {
        let one = self.start_request();
        one.finish(answer(&one.view(cancel), request).map_err(Failure::from))
    }

    pub(super) fn read_bytes(
        &self,
        path: &str,
        offset: u64,
        limit: Option<u64>,
        cancel: &Cancel,
    ) -> Result<Vec<u8>, Failure> {
        let (one, started, refused) =
            (self.start_request(), Instant::now(), Arc::new(Mutex::new(Vec::new())));
        let noted = refused.clone();
        let view =
            self.unlogged_view(cancel).with_audit(move |event| lock(&noted).clone_from(&event.refused));
        let read = read_bytes(&view, path.into(), offset, limit, self.memory);
        let request = json!({ "op": "read_bytes", "path": path, "offset": offset, "limit": limit });
        let outcome = read.as_ref().map_or_else(Error::kind, |_| "ok");
        one.audit.record(request, false, outcome, started.elapsed(), &lock(&refused));
        one.finish(read.map_err(Failure::from))
    }

    pub(super) async fn run(&self, job: Job, cancel: &Cancel) -> Result<Report, Failure> {
        let one = self.start_request();
        one.finish(one.run_within_limits(job, cancel).await)
    }

    pub(super) fn call_tool(
        &self,
        tools: &Tools,
        name: &str,
        arguments: Map<String, Value>,
        cancel: &Cancel,
        waited: Duration,
    ) -> Reply {
        let call = match tools.parse(name, arguments) {
            Ok(call) => call,
            Err(error) => return self.refuse_call(tools, name, error),
        };
        let one = self.start_request();
        let time_left = call.time_limit(&self.shared.limits).min(self.timeout).saturating_sub(waited);
        let (call, cancel) = crate::dispatcher::after_waiting(call, cancel.clone(), time_left);
        let reply = one.finish(Ok(tools.carry_out(&one, call, &cancel)));
        reply.unwrap_or_else(|failure| tools.failure_reply(&failure))
    }

    pub(super) fn refuse_call(&self, tools: &Tools, name: &str, error: Error) -> Reply {
        let failure = error.into();
        self.audit.for_request().record_refusal(name, &failure);
        tools.failure_reply(&failure)
    }
}

/// Refuses to read more than `most` bytes.
fn read_bytes(
    view: &View,
    mut path: String,
    offset: u64,
    limit: Option<u64>,
    most: usize,
) -> Result<Vec<u8>, Error> {
    view.localize_path(&mut path)?;
    view.with_files(|files| {
        let (real, Some(file)) = files.open(&path, true, false)? else {
            return Err(Error::NotAFile { path: path.clone(), kind: Kind::Dir });
        };
        let wanted =
            limit.into_iter().fold(files.metadata(&real, false)?.size.saturating_sub(offset), u64::min);
        if wanted > most as u64 {
            return Err(Error::LimitExceeded { limit: "bytes in one read (`memory`)", value: most as u64 });
        }
        files.read_at(&real, file, offset, wanted as usize)
    })
}

/// One request, whose answer is withheld if any of its audit lines is lost.
struct OneRequest<'a> {
    scope: &'a Scope,
    audit: Audit,
}

impl OneRequest<'_> {
    fn finish<T>(&self, served: Result<T, Failure>) -> Result<T, Failure> {
        self.audit.if_logged(0, served)
    }

    async fn run_within_limits(&self, mut job: Job, cancel: &Cancel) -> Result<Report, Failure> {
        let Scope { shared, view, timeout, memory, .. } = self.scope;
        job.run = job.run.timeout(*timeout).memory(*memory);
        if *timeout < shared.limits.timeout {
            // A lowered limit also bounds the wait for a guest to compile, whoever lowered it.
            job.timeout = Some(job.timeout.into_iter().fold(*timeout, Duration::min));
        }
        self.audit.run(job, &*shared.sandbox()?, view, &cancel.and(view.cancel()), || {}).await
    }
}

impl CallTarget for OneRequest<'_> {
    fn view(&self, cancel: &Cancel) -> View {
        self.audit.observe(self.scope.unlogged_view(cancel))
    }

    fn run(&self, job: Job, cancel: &Cancel) -> Result<Report, Failure> {
        self.scope.shared.sandbox()?.block_on(self.run_within_limits(job, cancel))
    }
}

struct BoxedHook(Box<dyn FsAccess>);

impl FsAccess for BoxedHook {
    fn check(&self, path: &str, kind: Kind) -> Result<Verdict, HookError> {
        self.0.check(path, kind)
    }

    fn explain(&self, path: &str, kind: Kind) -> String {
        self.0.explain(path, kind)
    }
}
