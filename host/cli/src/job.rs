//! Something to run, whichever way it arrived.

use std::time::Duration;

use serde_json::{Value, json};
use transom::{Cancel, Error, Guest, Language, Report, Run, Sandbox, View, unless_cancelled};

use crate::failure::Failure;

/// A caller that asked for a short run still waits this long for its guest to compile.
const COMPILE_PATIENCE: Duration = Duration::from_secs(10);

pub(crate) enum Program {
    Script(Language, String),
    /// In binary or as text.
    Wasm(Vec<u8>),
}

pub(crate) struct Job {
    pub(crate) program: Program,
    /// Where the program was read from.
    pub(crate) file: Option<String>,
    pub(crate) args: Vec<String>,
    pub(crate) repl: Option<String>,
    pub(crate) timeout: Option<Duration>,
    /// Its input and output.
    pub(crate) run: Run,
}

impl Job {
    /// The request as the audit log has it: a file goes by its name, never its content.
    pub(crate) fn summary(&self) -> Value {
        let mut request = match (&self.program, self.file.as_ref().filter(|file| *file != "-")) {
            (_, Some(file)) => json!({ "op": "run", "file": file }),
            (Program::Script(language, code), _) => {
                json!({ "op": "run", "language": language, "code": code })
            }
            (Program::Wasm(wasm), _) => json!({ "op": "run", "wasm_bytes": wasm.len() }),
        };
        (request["args"], request["repl"]) = (json!(self.args), json!(self.repl));
        request
    }

    /// `on_start` is called once any compiling is over, when the run's own time begins.
    pub(crate) async fn run(
        self,
        sandbox: &Sandbox,
        view: &View,
        cancel: &Cancel,
        on_start: impl FnOnce(),
    ) -> Result<Report, Failure> {
        let run = self.file.into_iter().fold(self.run.args(self.args).cancel(cancel.clone()), Run::name);
        let run = self.repl.into_iter().fold(self.timeout.into_iter().fold(run, Run::timeout), Run::repl);
        Ok(match self.program {
            Program::Script(language, source) => {
                unless_cancelled(cancel, sandbox.prepare(language)).await??;
                on_start();
                sandbox.script(view, language, &source, run).await?
            }
            Program::Wasm(wasm) => {
                let guest = unless_cancelled(cancel, load(sandbox, wasm, self.timeout)).await??;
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
