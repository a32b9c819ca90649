//! Running guests, and carrying out a model's tool calls. Workspaces with the same limits share one
//! sandbox, so each call is told which view to use.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_json::json;
use transom::{Compiler, Language, Run};
use transom_tools::tools::Tools;
use transom_tools::{Job, Program, RunResult};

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
struct RunArguments {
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
type RunFields = (String, i32, String, String, bool, f64);

#[pymethods]
impl Sandbox {
    /// A sandbox with the view's limits.
    #[new]
    fn new(py: Python<'_>, view: &View, compiler_command: Vec<OsString>) -> PyResult<Self> {
        let built = transom::Sandbox::builder()
            .limits(view.limits.clone())
            .memory_budget(view.workspace.memory_budget().clone())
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
        let mut own = file.canonicalize()?.to_string_lossy().into_owned();
        let own = view.view.localize_path(&mut own).ok().map(|()| own.trim_start_matches('/').to_owned());
        let hide_own = move |path: &str, _| match own.as_deref() == Some(path) {
            true => transom::Verdict::Hide,
            false => transom::Verdict::Allow,
        };
        Ok(view.narrowed(hide_own).narrowed(policy))
    }

    fn run(&self, py: Python<'_>, view: &View, given: RunArguments, cancel: &Cancel) -> PyResult<RunFields> {
        let unknown = |_| PyValueError::new_err("the language must be python, javascript, typescript or wat");
        let program = match given.language {
            Some(name) => {
                let language = serde_json::from_value::<Language>(name.into()).map_err(unknown)?;
                Program::Script(language, String::from_utf8_lossy(&given.code).into_owned())
            }
            None => Program::Wasm(given.code),
        };
        let run = given.memory.into_iter().fold(Run::new().stdin(given.stdin), Run::memory);
        let time_limit = given.timeout.into_iter().fold(view.limits.timeout, Duration::min);
        let job = Job {
            args: given.args,
            repl: given.repl,
            time_left: Some(cancel.time_left(time_limit)),
            ..Job::new(program, run.timeout(time_limit))
        };
        let cancel = cancel.switch.and(view.view.cancel());
        let report = py.detach(|| self.0.block_on(job.run(&self.0, &view.view, &cancel, || {})));
        let RunResult { outcome, exit_code, stdout, stderr, output_truncated, duration_ms } =
            report.map_err(|failure| errors::of_failure(py, failure))?.into();
        let outcome = json!(outcome).as_str().unwrap_or_default().into();
        Ok((outcome, exit_code, stdout, stderr, output_truncated, duration_ms))
    }

    fn end_repls(&self, py: Python<'_>, view: &View) {
        py.detach(|| self.0.end_repls(&view.view));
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
        // A run's own clock starts only once it is compiled.
        let cancel = if name == "run" { cancel.switch.clone() } else { cancel.within(view.limits.timeout) };
        let cancel = cancel.and(view.view.cancel());
        let reply = py.detach(|| Tools::default().call(&view.view, &self.0, name, arguments, &cancel));
        (reply.text, reply.is_error)
    }
}

/// As JSON.
#[pyfunction]
pub(crate) fn tool_definitions() -> String {
    json!(Tools::default().definitions()).to_string()
}
