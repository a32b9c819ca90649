//! Running guests, and the tools for a framework.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_json::json;
use transom::{Compiler, Language, Run};
use transom_cli::tools::Tools;

use crate::errors;
use crate::view::{Cancel, View, json_object};

pub(crate) fn compiler(command_line: Vec<OsString>) -> Compiler {
    let mut words = command_line.into_iter();
    Compiler::new(words.next().unwrap_or_default(), words)
}

#[pyclass(frozen, weakref, module = "transom._native")]
pub(crate) struct Sandbox(pub(crate) transom::Sandbox);

/// What `Workspace.run` was given.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Job {
    code: Vec<u8>,
    /// None for WebAssembly, in binary or as text.
    language: Option<String>,
    args: Vec<String>,
    stdin: Vec<u8>,
    timeout: Option<Duration>,
    memory: Option<usize>,
    repl: Option<String>,
}

/// The fields of the package's `RunResult`.
type Ran = (String, i32, String, String, bool, f64);

#[pymethods]
impl Sandbox {
    /// A sandbox with the view's limits.
    #[new]
    fn new(py: Python<'_>, view: &View, compiler_command: Vec<OsString>) -> PyResult<Self> {
        let built = transom::Sandbox::builder()
            .limits(view.limits.clone())
            .compiler(compiler(compiler_command))
            .build();
        built.map(Self).map_err(|error| errors::of_sandbox(py, &error))
    }

    /// By a policy component, whose own file is hidden as the operator's other policy files are.
    fn narrow(&self, py: Python<'_>, view: &View, file: PathBuf) -> PyResult<View> {
        let (wasm, sandbox) = (std::fs::read(&file)?, &self.0);
        let policy = py
            .detach(|| sandbox.block_on(sandbox.load_policy(wasm)))
            .map_err(|error| errors::of_sandbox(py, &error))?;
        let own = file.canonicalize()?.strip_prefix(view.workspace.root()).map(PathBuf::from).ok();
        let hide_own = move |path: &str, _| match own.as_ref().is_some_and(|own| own.as_os_str() == path) {
            true => transom::Verdict::Hide,
            false => transom::Verdict::Allow,
        };
        Ok(view.narrowed(hide_own).narrowed(policy))
    }

    fn run(&self, py: Python<'_>, view: &View, job: Job, cancel: &Cancel) -> PyResult<Ran> {
        let unknown = |_| PyValueError::new_err("the language must be python, javascript, typescript or wat");
        let language = job
            .language
            .map(|name| serde_json::from_value::<Language>(name.into()))
            .transpose()
            .map_err(unknown)?;
        let run = Run::new().args(job.args).stdin(job.stdin).cancel(cancel.0.clone());
        let run = job.timeout.into_iter().fold(job.memory.into_iter().fold(run, Run::memory), Run::timeout);
        let run = job.repl.into_iter().fold(run, Run::repl);
        let running = async {
            match language {
                Some(language) => {
                    self.0.script(&view.view, language, &String::from_utf8_lossy(&job.code), run).await
                }
                None => self.0.load(job.code).await?.run(&view.view, run).await,
            }
        };
        // A run obeys its own switch, but compiling stops only when it is dropped.
        let report = py.detach(|| self.0.block_on(transom::unless_cancelled(&cancel.0, running)));
        let report = report
            .map_err(|error| errors::of_query(py, &error))?
            .map_err(|error| errors::of_sandbox(py, &error))?;
        let outcome = json!(report.outcome).as_str().unwrap_or_default().into();
        let (stdout, duration_ms) = (report.stdout_text().into_owned(), report.duration.as_secs_f64() * 1e3);
        Ok((outcome, report.exit_code, stdout, report.stderr_text(), report.output_truncated, duration_ms))
    }

    /// The text for the model, and whether the call failed.
    fn call_tool(
        &self,
        py: Python<'_>,
        view: &View,
        name: &str,
        arguments: &str,
        cancel: &Cancel,
    ) -> (String, bool) {
        let arguments = match json_object(arguments) {
            Ok(arguments) => arguments,
            Err(error) => return (error.value(py).to_string(), true),
        };
        let reply = py.detach(|| Tools::default().call(&view.view, &self.0, name, arguments, &cancel.0));
        (reply.text, reply.is_error)
    }
}

/// As JSON.
#[pyfunction]
pub(crate) fn tool_definitions() -> String {
    json!(Tools::default().definitions()).to_string()
}
