//! One run of a guest: what it is given, how it is held to its limits, and what came of it.
//!
//! This file has the public types, [`Run`] and [`Report`]. `schedule` admits a run and drives it to
//! its end, and `ticker` interrupts it so that it can be stopped. `state` is the data of its store,
//! which holds its streams (`stdio`, `stdin`) and its memory limit (`memory`, `charge`).

mod charge;
mod memory;
mod schedule;
mod state;
mod stdin;
mod stdio;
mod ticker;
mod trap;

use std::borrow::Cow;
use std::time::Duration;

pub(crate) use charge::GuestCharge;
pub(crate) use schedule::{Scheduler, Session};
use serde::Serialize;
pub(crate) use state::State;
pub use stdio::Stream;
use stdio::{Sink, Stdin};
use transom_fs::Cancel;

/// What one run is given. By default that is no arguments, no input, and the sandbox's limits.
#[derive(Default)]
#[must_use]
pub struct Run {
    pub(crate) name: Option<String>,
    pub(crate) args: Vec<String>,
    pub(crate) repl: Option<String>,
    stdin: Stdin,
    sink: Option<Sink>,
    timeout: Option<Duration>,
    memory: Option<usize>,
    output: Option<usize>,
    cancel: Cancel,
}

impl Run {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The program's name, which is the guest's first argument and a script's name in tracebacks.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// The arguments after the name.
    pub fn args(self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { args: args.into_iter().map(Into::into).collect(), ..self }
    }

    /// The guest's standard input.
    pub fn stdin(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { stdin: Stdin::Bytes(bytes.into()), ..self }
    }

    /// Lets the guest read this process's standard input.
    pub fn inherit_stdin(self) -> Self {
        Self { stdin: Stdin::Inherited, ..self }
    }

    /// Passes output to `sink` as it is written, and keeps none for the [`Report`].
    ///
    /// The sink runs on the guest's stack and should not block; sending to a channel suits it. If
    /// it fails, the run is cancelled. Streamed output past the limit ends the run.
    pub fn stream(self, sink: impl FnMut(Stream, &[u8]) -> std::io::Result<()> + Send + 'static) -> Self {
        Self { sink: Some(Box::new(sink)), ..self }
    }

    /// Lowers the time limit.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Lowers the memory limit, in bytes.
    pub fn memory(self, bytes: usize) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// Lowers the limit on each output stream, in bytes.
    pub fn output(self, bytes: usize) -> Self {
        Self { output: Some(bytes), ..self }
    }

    /// Ends the run and its queries when `cancel` says. So does the [`Cancel`] of the run's view,
    /// and so does dropping the run's future.
    pub fn cancel(self, cancel: Cancel) -> Self {
        Self { cancel, ..self }
    }

    /// Keeps a script's variables for the next script of this name, language and view.
    pub fn repl(self, name: impl Into<String>) -> Self {
        Self { repl: Some(name.into()), ..self }
    }

    /// The name, or else `default`, and then the arguments.
    pub(crate) fn arguments(&self, default: &str) -> Vec<String> {
        [self.name.as_deref().unwrap_or(default).into()]
            .into_iter()
            .chain(self.args.iter().cloned())
            .collect()
    }
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// By itself, with an exit code.
    Exited,
    /// At its deadline.
    TimedOut,
    /// It failed after it was refused memory.
    OutOfMemory,
    /// At a trap, or at a limit that has no outcome of its own.
    Trapped,
    /// Its caller stopped it.
    Cancelled,
}

/// What came of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// How it ended.
    pub outcome: Outcome,
    /// The guest's own if it exited; else 124 for a timeout, 130 for a cancel and 126 for the rest.
    pub exit_code: i32,
    /// All that was written up to the limit, however the run ended.
    pub stdout: Vec<u8>,
    /// Likewise.
    pub stderr: Vec<u8>,
    /// Whether output past the limit was dropped.
    pub output_truncated: bool,
    /// What the sandbox has to say: the limit or trap that ended the run, or that a `repl` lost its state.
    pub notes: Vec<String>,
    /// How long it took.
    pub duration: Duration,
}

impl Report {
    /// Whether the guest exited with 0.
    pub fn succeeded(&self) -> bool {
        self.outcome == Outcome::Exited && self.exit_code == 0
    }

    /// Standard output as text.
    pub fn stdout_text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.stdout)
    }

    /// Standard error as text, followed by a line for each note.
    pub fn stderr_text(&self) -> String {
        let mut text = String::from_utf8_lossy(&self.stderr).into_owned();
        for note in &self.notes {
            let break_line = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            text.extend([break_line, "transom: ", note, "\n"]);
        }
        text
    }
}
