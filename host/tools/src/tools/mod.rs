//! The tools as a model sees them, for any transport or agent framework.
//!
//! Each query is a tool, and so is `run`. A call is first parsed into a request or a job, then
//! carried out, and its answer or failure is then written as text that fits a model's context.
//!
//! ```
//! use transom::{Cancel, Sandbox, Workspace};
//! use transom_tools::tools::Tools;
//!
//! let (workspace, sandbox, tools) = (Workspace::open(".")?, Sandbox::new()?, Tools::default());
//! assert_eq!(tools.definitions()[0].name, "glob");
//! let arguments = serde_json::from_str(r#"{"pattern": "./Cargo.toml"}"#)?;
//! let reply = tools.call(&workspace, &sandbox, "glob", arguments, &Cancel::new());
//! assert_eq!((reply.text.as_str(), reply.is_error), ("Cargo.toml\n", false));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod reply;
mod schema;

use std::time::Duration;

use serde::Serialize;
use serde_json::{Map, Value, json};
use transom::{Cancel, Error, Limits, Report, Request, Sandbox, View, from_json};

use crate::{Failure, Host, Job, RunRequest};

pub(crate) const RUN: &str = "run";
/// The tools' names: those of the queries, and then `run`.
pub const NAMES: [&str; Request::OPS.len() + 1] = {
    let mut names = [RUN; Request::OPS.len() + 1];
    names.split_at_mut(Request::OPS.len()).0.copy_from_slice(&Request::OPS);
    names
};
/// Arguments that a client adds to every call for its own use. Gemini CLI orders its calls by this one.
const CLIENTS_ARGUMENTS: [&str; 1] = ["wait_for_previous"];
/// Room for the notes that say how to get the rest, and for something before them.
const LEAST_ANSWER_BYTES: usize = 1 << 10;
/// Gemini CLI cuts an answer at 40,000 characters, and its footer would go first.
const DEFAULT_ANSWER_BYTES: usize = 39_000;

/// What a model is told of one tool. Every tool is read-only.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Definition {
    /// One of [`NAMES`].
    pub name: &'static str,
    /// What it does.
    pub description: &'static str,
    /// The JSON Schema of its arguments, with no references.
    pub input_schema: Map<String, Value>,
}

/// What a model is told of one call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reply {
    /// The answer, or what went wrong and what to try next.
    pub text: String,
    /// The picture, if `read` named one. The text then describes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<ReplyImage>,
    /// Whether the query or the script failed.
    pub is_error: bool,
}

/// A picture in the form that models' APIs take.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ReplyImage {
    /// Such as `image/png`.
    pub mime_type: &'static str,
    /// The file's bytes.
    pub base64: String,
}

impl Reply {
    pub(crate) fn error(text: String) -> Self {
        Self { text, image: None, is_error: true }
    }
}

/// A choice of tools. The default is all of them, with answers of at most 39,000 bytes.
#[derive(Clone, Debug)]
#[must_use]
pub struct Tools {
    names: Vec<&'static str>,
    answer_bytes: usize,
    has_repl: bool,
    is_strict: bool,
}

impl Default for Tools {
    fn default() -> Self {
        Self { names: NAMES.into(), answer_bytes: DEFAULT_ANSWER_BYTES, has_repl: true, is_strict: false }
    }
}

/// Where calls are carried out: an operator's host, or an embedder's own view and sandbox.
pub(crate) trait CallTarget {
    /// The view for one query, which stops at the time limit.
    fn view(&self, cancel: &Cancel) -> View;
    /// Blocks until the job has ended.
    fn run(&self, job: Job, cancel: &Cancel) -> Result<Report, Failure>;
}

impl CallTarget for (&View, &Sandbox) {
    fn view(&self, cancel: &Cancel) -> View {
        let (view, sandbox) = self;
        let cancel = cancel.and(view.cancel()).with_timeout(sandbox.limits().timeout);
        view.with_cancel(cancel).with_memory_budget(sandbox.memory_budget().clone())
    }

    fn run(&self, job: Job, cancel: &Cancel) -> Result<Report, Failure> {
        let (view, sandbox) = self;
        sandbox.block_on(job.run(sandbox, view, cancel, || {}))
    }
}

impl CallTarget for Host {
    fn view(&self, cancel: &Cancel) -> View {
        self.view(cancel)
    }

    fn run(&self, job: Job, cancel: &Cancel) -> Result<Report, Failure> {
        self.sandbox()?.block_on(self.run(job, cancel, || {}))
    }
}

/// A call whose arguments have been read.
pub(crate) enum Call {
    /// With the `pages` that a `read` asks for, which only the tool takes.
    Query(Request, Option<String>),
    Run(Job),
}

impl Call {
    pub(crate) fn time_limit(&self, limits: &Limits) -> Duration {
        match self {
            Self::Run(Job { timeout: Some(asked), .. }) => limits.timeout.min(*asked),
            _ => limits.timeout,
        }
    }

    /// The request as the audit log has it.
    pub(crate) fn summary(&self) -> Value {
        match self {
            Self::Query(request, _) => json!(request),
            Self::Run(job) => job.summary(),
        }
    }
}

impl Tools {
    /// Keeps only the tools that are named.
    pub fn only(mut self, names: &[impl AsRef<str>]) -> Result<Self, Error> {
        names.iter().try_for_each(|name| self.check(name.as_ref()))?;
        self.names.retain(|kept| names.iter().any(|name| name.as_ref() == *kept));
        Ok(self)
    }

    /// Caps each reply's text, at 1 KiB or more.
    pub fn answer_bytes(self, bytes: usize) -> Self {
        Self { answer_bytes: bytes.max(LEAST_ANSWER_BYTES), ..self }
    }

    /// Refuses `repl`, for callers that share a view and must not share variables.
    pub fn without_repl(self) -> Self {
        Self { has_repl: false, ..self }
    }

    /// As [`Self::without_repl`], unless `has_repl`.
    pub fn with_repl_if(self, has_repl: bool) -> Self {
        Self { has_repl: self.has_repl && has_repl, ..self }
    }

    /// Gives schemas for the strict mode of OpenAI's API, in which every field is required. A model
    /// sends `null` for those that it would have left out.
    pub fn strict(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }

    /// What to tell a model of each tool.
    pub fn definitions(&self) -> Vec<Definition> {
        self.names.iter().map(|name| schema::define(name, self.has_repl, self.is_strict)).collect()
    }

    /// Carries out one call, within the sandbox's time limit. An absolute path is the host's.
    ///
    /// It blocks, so async code calls it on a blocking thread.
    pub fn call(
        &self,
        view: &View,
        sandbox: &Sandbox,
        name: &str,
        arguments: Map<String, Value>,
        cancel: &Cancel,
    ) -> Reply {
        match self.parse(name, arguments) {
            Ok(call) => self.carry_out(&(view, sandbox), call, cancel),
            Err(error) => self.failure_reply(&error.into()),
        }
    }

    pub(crate) fn carry_out(&self, target: &impl CallTarget, call: Call, cancel: &Cancel) -> Reply {
        match call {
            Call::Query(request, pages) => {
                reply::of_query(&target.view(cancel), request, pages, self.answer_bytes)
                    .unwrap_or_else(|failure| self.failure_reply(&failure))
            }
            Call::Run(job) => self.run_reply(target.run(job, cancel)),
        }
    }

    pub(crate) fn run_reply(&self, ended: Result<Report, Failure>) -> Reply {
        ended.map_or_else(
            |failure| self.failure_reply(&failure),
            |report| reply::of_run(&report, self.answer_bytes),
        )
    }

    pub(crate) fn failure_reply(&self, failure: &Failure) -> Reply {
        reply::of_failure(failure, self.answer_bytes)
    }

    /// Fails unless `name` is one of these tools.
    pub fn check(&self, name: &str) -> Result<(), Error> {
        let unknown = || format!("there is no tool `{name:.40}`; use {}", self.names.join(", "));
        if self.names.contains(&name) { Ok(()) } else { Err(Error::invalid_request("tool", unknown())) }
    }

    pub(crate) fn parse(&self, name: &str, mut arguments: Map<String, Value>) -> Result<Call, Error> {
        self.check(name)?;
        arguments.retain(|field, _| !CLIENTS_ARGUMENTS.contains(&field.as_str()));
        if name != RUN {
            let pages = if name == "read" { arguments.remove("pages") } else { None };
            let pages = pages.filter(|pages| !pages.is_null() && pages != "");
            let pages = pages.map(|pages| pages.as_str().map_or_else(|| pages.to_string(), Into::into));
            return Request::from_json(name, arguments).map(|request| Call::Query(request, pages));
        }
        // A model that must fill in every number writes 0 for a limit that it does not want.
        arguments.retain(|field, value| field != "timeout_ms" || *value != 0);
        let job = from_json::<RunRequest>(arguments)?.into_job()?;
        if job.repl.is_some() && !self.has_repl {
            let why = "this server keeps no variables between calls; leave it out and send the whole script";
            return Err(Error::invalid_request("repl", why));
        }
        Ok(Call::Run(job))
    }
}
