//! Something to run, whichever way it arrived.
//!
//! A front end turns its own form of a run into a [`Job`]. Running one first compiles the guest or
//! the interpreter, which does not count against the run's time limit, and then starts it.

use std::time::Duration;

use serde_json::{Value, json};
use transom::{Cancel, Error, Guest, Language, Report, Run, Sandbox, View, unless_cancelled};

use crate::failure::Failure;

/// A caller that asked for a short run still waits this long for its guest to compile.
const COMPILE_PATIENCE: Duration = Duration::from_secs(10);

/// The code of a [`Job`].
pub enum Program {
    /// Source text for an interpreter.
    Script(Language, String),
    /// WebAssembly, in binary or as text.
    Wasm(Vec<u8>),
}

/// A program and what it is given.
pub struct Job {
    /// What to run.
    pub program: Program,
    /// Where the program was read from.
    pub file: Option<String>,
    /// The guest's arguments.
    pub args: Vec<String>,
    /// The name under which a script keeps its variables.
    pub repl: Option<String>,
    /// Lowers the time limit. Compiling may take as long, or ten seconds if that is more.
    pub timeout: Option<Duration>,
    /// What remains of the time limit, if the job has waited in a queue.
    pub time_left: Option<Duration>,
    /// Whether a script may name files by their paths on the host, as whoever sent it may in a query.
    pub host_paths: bool,
    /// Its input and output.
    pub run: Run,
}

impl Job {
    /// A job with no arguments, under the sandbox's limits.
    pub fn new(program: Program, run: Run) -> Self {
        Self {
            program,
            file: None,
            args: Vec::new(),
            repl: None,
            timeout: None,
            time_left: None,
            host_paths: false,
            run,
        }
    }

    /// The request as the audit log has it: a file or an input goes by its name, never its content.
    pub fn summary(&self) -> Value {
        let mut request = match (&self.program, self.file.as_ref().filter(|file| *file != "-")) {
            (_, Some(file)) => json!({ "op": "run", "file": file }),
            (Program::Script(language, code), _) => {
                json!({ "op": "run", "language": language, "code": code })
            }
            (Program::Wasm(wasm), _) => json!({ "op": "run", "wasm_bytes": wasm.len() }),
        };
        (request["args"], request["repl"]) = (json!(self.args), json!(self.repl));
        let given: [(_, Vec<_>); 2] = [
            ("inputs", self.run.input_names().collect()),
            ("functions", self.run.function_names().collect()),
        ];
        for (field, names) in given.into_iter().filter(|(_, names)| !names.is_empty()) {
            request[field] = json!(names);
        }
        request
    }

    /// Compiles and runs it. `on_start` is called in between, when the run's own time begins.
    pub async fn run(
        self,
        sandbox: &Sandbox,
        view: &View,
        cancel: &Cancel,
        on_start: impl FnOnce(),
    ) -> Result<Report, Failure> {
        let view = &match &self.program {
            Program::Script(_, source) if self.host_paths => {
                view.with_host_paths([source].into_iter().chain(&self.args).map(String::as_str))
            }
            _ => view.clone(),
        };
        let run = self.file.into_iter().fold(self.run.args(self.args), Run::name);
        let run = self.repl.into_iter().fold(self.timeout.into_iter().fold(run, Run::timeout), Run::repl);
        let start = || {
            on_start();
            run.cancel(self.time_left.into_iter().fold(cancel.clone(), Cancel::with_timeout))
        };
        Ok(match self.program {
            Program::Script(language, source) => {
                unless_cancelled(cancel, sandbox.prepare(language)).await??;
                sandbox.script(view, language, &source, start()).await?
            }
            Program::Wasm(wasm) => {
                let guest = unless_cancelled(cancel, load(sandbox, wasm, self.timeout)).await??;
                guest.run(view, start()).await?
            }
        })
    }
}

async fn load(sandbox: &Sandbox, wasm: Vec<u8>, timeout: Option<Duration>) -> Result<Guest, Failure> {
    let patience = timeout.map_or(Duration::MAX, |timeout| timeout.max(COMPILE_PATIENCE));
    let overrun = |_| Error::LimitExceeded {
        limit: "ms to wait for a guest to compile (`timeout`)",
        value: patience.as_millis() as u64,
    };
    Ok(tokio::time::timeout(patience, sandbox.load(wasm)).await.map_err(overrun)??)
}
