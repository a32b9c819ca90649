//! A run's options as a job, and its report as the package's result.

use std::io;
use std::time::Duration;

use napi::bindgen_prelude::Buffer;
use napi_derive::napi;
use serde::Deserialize;
use serde_json::json;
use transom::{Call, Error, FunctionError, Functions, Json, Report, Run, Stream};
use transom_tools::{Failure, Job, Lang, Program};

use crate::bridge::{Callback, CallbackId, Callbacks, Thrown};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct RunOptions {
    language: String,
    /// Each name with its value's JSON.
    inputs: Vec<(String, String)>,
    functions: Vec<(String, CallbackId)>,
    on_output: Option<CallbackId>,
    value: Option<bool>,
    args: Vec<String>,
    timeout_ms: Option<u64>,
    memory: Option<usize>,
    repl: Option<String>,
}

impl RunOptions {
    pub(crate) fn into_job(self, code: &[u8], stdin: &[u8], callbacks: &Callbacks) -> Result<Job, Failure> {
        let unknown =
            |_| Error::invalid_request("language", "it must be python, javascript, typescript or wat");
        let program = match self.language.parse().map_err(unknown)? {
            Lang::Wat => Program::Wasm(code.into()),
            language => language.program(String::from_utf8_lossy(code).into()),
        };
        let mut run = Run::new().stdin(stdin.to_vec()).value(self.value.unwrap_or(true));
        for (name, json) in self.inputs {
            let value: Json = json.parse().map_err(|error| Error::invalid_request("inputs", error))?;
            run = run.input(name, value);
        }
        let functions = self.functions.into_iter().fold(Functions::new(), |functions, (name, id)| {
            let function = callbacks.get(id);
            functions.with_async(name, move |call| call_function(function.clone(), call))
        });
        run = self.memory.into_iter().fold(run.functions(functions), Run::memory);
        if let Some(on_output) = self.on_output.map(|id| callbacks.get(id)) {
            run = run.on_output(move |stream, bytes| {
                let name = json!(if stream == Stream::Stdout { "stdout" } else { "stderr" });
                on_output.call(name.to_string(), Some(bytes)).map(drop).map_err(io::Error::other)
            });
        }
        let timeout = self.timeout_ms.map(Duration::from_millis);
        Ok(Job { args: self.args, repl: self.repl, timeout, ..Job::new(program, run) })
    }
}

async fn call_function(function: Callback, call: Call) -> Result<Json, FunctionError> {
    let arguments = format!("[{},{}]", call.arguments, call.keywords.as_ref().map_or("null", Json::as_str));
    let result = function.call_async(arguments).await;
    let result = result.map_err(|Thrown { classes, message }| FunctionError { classes, message })?;
    String::from_utf8_lossy(&result)
        .parse()
        .map_err(|error| FunctionError::new("TypeError", format!("{error}")))
}

#[napi(object)]
pub struct Ran {
    /// The JSON of the fields that are not here.
    pub summary: String,
    pub value: Option<String>,
    pub stdout: String,
    pub stderr: String,
    pub stdout_bytes: Buffer,
    pub stderr_bytes: Buffer,
}

impl From<Report> for Ran {
    fn from(report: Report) -> Self {
        let summary = json!({
            "outcome": report.outcome,
            "exitCode": report.exit_code,
            "outputTruncated": report.output_truncated,
            "durationMs": report.duration.as_nanos() as f64 / 1e6,
        });
        Self {
            summary: summary.to_string(),
            value: report.value.as_ref().map(Json::to_string),
            stdout: report.stdout_text().into(),
            stderr: report.stderr_text(),
            stdout_bytes: report.stdout.into(),
            stderr_bytes: report.stderr.into(),
        }
    }
}
