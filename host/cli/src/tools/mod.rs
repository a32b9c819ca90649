//! The five tools as a model sees them, for any transport or agent framework.
//!
//! ```
//! use transom::{Cancel, Sandbox, Workspace};
//! use transom_cli::tools::Tools;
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

use serde::Serialize;
use serde_json::{Map, Value};
use transom::{Cancel, Error, Report, Request, Sandbox, View, from_json};

use crate::failure::Failure;
use crate::job::Job;
use crate::run_request::RunRequest;

/// The tools' names.
pub const NAMES: [&str; 5] = ["glob", "grep", "ls", "read", "run"];
/// Room for the notes that say how to get the rest, and for something before them.
const LEAST_ANSWER_BYTES: usize = 1 << 10;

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
    /// Whether the query or the script failed.
    pub is_error: bool,
}

/// A choice of tools. The default is all five, with answers of at most 48 KiB.
#[derive(Clone, Debug)]
#[must_use]
pub struct Tools {
    names: Vec<&'static str>,
    answer_bytes: usize,
    has_repl: bool,
}

impl Default for Tools {
    fn default() -> Self {
        Self { names: NAMES.into(), answer_bytes: 48 << 10, has_repl: true }
    }
}

/// Where calls are carried out.
pub(crate) trait Venue {
    fn view(&self, cancel: &Cancel) -> View;
    fn run(&self, job: Job, cancel: &Cancel) -> Result<Report, Failure>;
    /// Hears of a call that could not be read.
    fn refused(&self, _tool: &str, _failure: &Failure) {}
}

impl Venue for (&View, &Sandbox) {
    fn view(&self, cancel: &Cancel) -> View {
        self.0.with_cancel(cancel.clone().with_timeout(self.1.limits().timeout))
    }

    fn run(&self, job: Job, cancel: &Cancel) -> Result<Report, Failure> {
        self.1.block_on(job.run(self.1, self.0, cancel, || {}))
    }
}

enum Call {
    Query(Request),
    Run(Job),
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

    /// What to tell a model of each tool.
    pub fn definitions(&self) -> Vec<Definition> {
        self.names.iter().map(|name| schema::define(name, self.has_repl)).collect()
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
        self.call_at(&(view, sandbox), name, arguments, cancel)
    }

    pub(crate) fn call_at(
        &self,
        venue: &impl Venue,
        name: &str,
        arguments: Map<String, Value>,
        cancel: &Cancel,
    ) -> Reply {
        let call = self.parse(name, arguments).map_err(Failure::from);
        let reply = call.inspect_err(|failure| venue.refused(name, failure)).and_then(|call| match call {
            Call::Query(request) => reply::of_query(&venue.view(cancel), request, self.answer_bytes),
            Call::Run(job) => Ok(reply::of_run(&venue.run(job, cancel)?, self.answer_bytes)),
        });
        reply.unwrap_or_else(|failure| reply::of_failure(&failure, self.answer_bytes))
    }

    /// Fails unless `name` is one of these tools.
    pub(crate) fn check(&self, name: &str) -> Result<(), Error> {
        let unknown = || format!("there is no tool `{name:.40}`; use {}", self.names.join(", "));
        if self.names.contains(&name) { Ok(()) } else { Err(Error::invalid_request("tool", unknown())) }
    }

    fn parse(&self, name: &str, arguments: Map<String, Value>) -> Result<Call, Error> {
        self.check(name)?;
        if name != "run" {
            return Request::from_json(name, arguments).map(Call::Query);
        }
        let job = from_json::<RunRequest>(arguments)?.into_job()?;
        if job.repl.is_some() && !self.has_repl {
            let why = "this server keeps no variables between calls; leave it out and send the whole script";
            return Err(Error::invalid_request("repl", why));
        }
        Ok(Call::Run(job))
    }
}
