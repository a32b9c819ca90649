//! The `run` request and its result, in JSON.
//!
//! As with the queries, the request's type is the one definition of its fields, its schema and its
//! defaults. A model reads the fields' comments in that schema, so they are brief.

use std::str::FromStr;
use std::time::Duration;

use base64::Engine;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use transom::{Error, Json, Language, Outcome, Report, Run};

use crate::job::{Job, Program};

/// What a program's text is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[schemars(description = "")]
#[allow(missing_docs, reason = "a comment on a variant would go into the schema")]
#[serde(rename_all = "lowercase")]
pub enum Lang {
    #[default]
    #[serde(alias = "py")]
    Python,
    #[serde(alias = "js")]
    JavaScript,
    #[serde(alias = "ts")]
    TypeScript,
    Wat,
}

impl Lang {
    /// The program that `source` is in this language.
    pub fn program(self, source: String) -> Program {
        match self {
            Self::Python => Program::Script(Language::Python, source),
            Self::JavaScript => Program::Script(Language::JavaScript, source),
            Self::TypeScript => Program::Script(Language::TypeScript, source),
            Self::Wat => Program::Wasm(source.into_bytes()),
        }
    }
}

impl FromStr for Lang {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        serde_json::from_value(name.into()).map_err(|_| {
            Error::invalid_request("language", "it must be python, javascript, typescript or wat")
        })
    }
}

/// Runs code in the sandbox.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RunRequest {
    /// The script.
    code: Option<String>,
    language: Lang,
    /// A WebAssembly guest in base64, in place of `code`.
    wasm: Option<String>,
    args: Vec<String>,
    stdin: String,
    /// Can only lower the operator's limit.
    timeout_ms: Option<u64>,
    /// Runs with the same name share their variables.
    repl: Option<String>,
}

impl RunRequest {
    /// Fails if the fields do not make a run. The job asks for no value, since a model reads what is printed.
    pub fn into_job(self) -> Result<Job, Error> {
        let program =
            match (self.code, self.wasm) {
                (Some(code), None) => self.language.program(code),
                (None, Some(wasm)) => {
                    let digits: Vec<u8> = wasm.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
                    let bytes = base64::prelude::BASE64_STANDARD.decode(digits);
                    Program::Wasm(bytes.map_err(|error| {
                        Error::invalid_request("wasm", format!("it is not base64: {error}"))
                    })?)
                }
                _ => return Err(Error::invalid_request("code", "`run` needs either `code` or `wasm`")),
            };
        if self.timeout_ms == Some(0) {
            return Err(Error::invalid_request(
                "timeout_ms",
                "it must be above 0; leave it out for the operator's limit",
            ));
        }
        let (timeout, repl) =
            (self.timeout_ms.map(Duration::from_millis), self.repl.filter(|name| !name.is_empty()));
        Ok(Job {
            args: self.args,
            repl,
            timeout,
            host_paths: true,
            ..Job::new(program, Run::new().stdin(self.stdin).value(false))
        })
    }
}

/// A [`Report`] with its output as text.
#[derive(Serialize)]
pub struct RunResult {
    /// How it ended.
    pub outcome: Outcome,
    /// As in the report.
    pub exit_code: i32,
    /// What it printed.
    pub stdout: String,
    /// Its standard error, followed by the sandbox's notes.
    pub stderr: String,
    /// Its last expression, if that has a JSON form.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Json>,
    /// Whether output past the limit was dropped.
    pub output_truncated: bool,
    /// How long it took.
    pub duration_ms: f64,
}

impl From<Report> for RunResult {
    fn from(report: Report) -> Self {
        Self {
            outcome: report.outcome,
            exit_code: report.exit_code,
            stdout: report.stdout_text().into_owned(),
            stderr: report.stderr_text(),
            value: report.value,
            output_truncated: report.output_truncated,
            duration_ms: report.duration.as_nanos() as f64 / 1e6,
        }
    }
}
