//! What `Workspace.run` was given, as a job, and what came of it.
//!
//! A run's functions and its `on_output` are all called on one thread. That thread enters Python once
//! for the run, so that each call only has to take the GIL.

use std::io;
use std::time::Duration;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use serde_json::json;
use transom::{Call, FunctionError, Functions, Json, Report, Run, Stream};
use transom_tools::{Job, Lang, Program};

use crate::errors;
use crate::hook::in_python;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct RunArguments {
    code: PyBackedBytes,
    /// None for WebAssembly in binary.
    language: Option<String>,
    args: Vec<String>,
    stdin: PyBackedBytes,
    pub(crate) timeout: Option<Duration>,
    memory: Option<usize>,
    repl: Option<String>,
    /// Each name with its JSON.
    inputs: Vec<(String, String)>,
    functions: Vec<(String, Py<PyAny>)>,
    on_output: Option<Py<PyAny>>,
    value: bool,
}

impl RunArguments {
    pub(crate) fn into_job(self, py: Python<'_>) -> PyResult<Job> {
        let program = match self.language {
            Some(name) => name
                .parse::<Lang>()
                .map_err(|error| errors::of_failure(py, error.into()))?
                .program(String::from_utf8_lossy(&self.code).into_owned()),
            None => Program::Wasm(self.code.to_vec()),
        };
        let functions = self.functions.into_iter().fold(Functions::new(), |functions, (name, function)| {
            functions.with(name, move |call| call_function(&function, &call))
        });
        let mut run = Run::new().stdin(self.stdin.to_vec()).value(self.value).functions(functions);
        for (name, json) in self.inputs {
            let json = Json::from_string(json).map_err(|error| PyValueError::new_err(error.to_string()))?;
            run = run.input(name, json);
        }
        if let Some(observer) = self.on_output {
            run = run.on_output(move |stream, bytes| pass_output(&observer, stream, bytes));
        }
        let run = run.thread_scope(|work| _ = Python::try_attach(|py| py.detach(work)));
        let run = self.memory.into_iter().fold(self.timeout.into_iter().fold(run, Run::timeout), Run::memory);
        Ok(Job { args: self.args, repl: self.repl, ..Job::new(program, run) })
    }
}

/// The package wraps each function, to take JSON and to give either JSON or an exception's parts.
fn call_function(function: &Py<PyAny>, call: &Call) -> Result<Json, FunctionError> {
    let arguments = (call.arguments.as_str(), call.keywords.as_ref().map(Json::as_str));
    let returned =
        in_python(|py| function.call1(py, arguments)?.extract::<(String, Option<Vec<String>>)>(py));
    match returned.map_err(|_| FunctionError::new("RuntimeError", "the function could not be called"))? {
        (json, None) => Ok(Json::from_string(json)?),
        (message, Some(classes)) => Err(FunctionError { classes, message }),
    }
}

fn pass_output(observer: &Py<PyAny>, stream: Stream, bytes: &[u8]) -> io::Result<()> {
    let name = if stream == Stream::Stdout { "stdout" } else { "stderr" };
    in_python(|py| observer.call1(py, (name, PyBytes::new(py, bytes))).map(drop)).map_err(io::Error::other)
}

/// The fields of the package's `RunResult`, then the value's JSON and the two streams' bytes.
pub(crate) fn result<'py>(py: Python<'py>, report: &Report) -> PyResult<Bound<'py, PyAny>> {
    let outcome = json!(report.outcome);
    let fields = (
        outcome.as_str(),
        report.exit_code,
        report.stdout_text(),
        report.stderr_text(),
        report.output_truncated,
        report.duration.as_secs_f64() * 1e3,
    );
    let streams = [&report.stdout, &report.stderr].map(|bytes| PyBytes::new(py, bytes));
    Ok((fields, report.value.as_ref().map(Json::as_str), streams).into_pyobject(py)?.into_any())
}
