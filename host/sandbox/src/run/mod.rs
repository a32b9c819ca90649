//! One run of a guest: what it is given, how it is held to its limits, and what came of it.
//!
//! This file has the public types, [`Run`] and [`Report`]. `schedule` admits a run and drives it to
//! its end, and `ticker` interrupts it so that it can be stopped. `state` is the data of its store,
//! which holds its streams (`stdio`, `stdin`) and its memory limit (`memory`, `charge`). A run that
//! calls an embedder's blocking code gets a thread of its own (`callbacks`).

mod callbacks;
mod charge;
mod memory;
mod schedule;
mod state;
mod stdin;
mod stdio;
mod ticker;
mod trap;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use callbacks::ThreadScope;
pub(crate) use callbacks::{Callbacks, on_own_thread};
pub(crate) use charge::GuestCharge;
pub(crate) use schedule::{Scheduler, Session};
use serde::Serialize;
pub(crate) use state::State;
pub use stdio::Stream;
use stdio::{Sink, Stdin};
use transom_fs::Cancel;
pub(crate) use trap::describe as describe_trap;

use crate::embedder::Offer;
use crate::{CallEvent, Functions, Json, Limits};

/// What one run is given. By default that is no arguments, no input, and the sandbox's limits.
#[derive(Default)]
#[must_use]
pub struct Run {
    pub(crate) name: Option<String>,
    pub(crate) args: Vec<String>,
    pub(crate) repl: Option<String>,
    stdin: Stdin,
    sink: Option<Sink>,
    observer: Option<Sink>,
    pub(crate) offer: Offer,
    callbacks: Callbacks,
    thread_scope: Option<ThreadScope>,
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

    /// Shows output to `observer` as it is written, and keeps it for the [`Report`] too.
    ///
    /// The observer runs on a thread that serves only this run, and may block. If it fails, the run is
    /// cancelled. It has seen all the output when the run returns, unless it outlasts the deadline.
    pub fn on_output(
        self,
        observer: impl FnMut(Stream, &[u8]) -> std::io::Result<()> + Send + 'static,
    ) -> Self {
        Self { observer: Some(Box::new(observer)), ..self }
    }

    /// Gives a script a variable. A name that it could not use fails the run before it starts.
    pub fn input(mut self, name: impl Into<String>, value: impl Into<Json>) -> Self {
        self.offer.inputs.insert(name.into(), value.into());
        self
    }

    /// Whether the [`Report`] has a value, as by default. Without one, a script spends nothing on it.
    pub fn value(mut self, is_wanted: bool) -> Self {
        self.offer.declines_value = !is_wanted;
        self
    }

    /// Lets the guest call `functions`, for this run only.
    pub fn functions(mut self, functions: Functions) -> Self {
        self.offer.functions = functions;
        self
    }

    /// Tells `audit` of each call of the run's functions as it ends, or is refused. It may block.
    pub fn on_call(mut self, audit: impl Fn(&CallEvent) + Send + Sync + 'static) -> Self {
        let earlier = self.offer.audit.take();
        self.offer.audit = Some(Arc::new(move |event| {
            earlier.iter().for_each(|earlier| earlier(event));
            audit(event);
        }));
        self
    }

    /// Wraps all the work of the thread that calls this run's blocking functions and observers, so that
    /// a binding can enter its own runtime once rather than at each call. `scope` must call its argument.
    pub fn thread_scope(self, scope: impl FnOnce(&mut (dyn FnMut() + Send)) + Send + 'static) -> Self {
        Self { thread_scope: Some(Box::new(scope)), ..self }
    }

    /// The names of its inputs.
    pub fn input_names(&self) -> impl Iterator<Item = &str> {
        self.offer.inputs.keys().map(String::as_str)
    }

    /// The names of its functions.
    pub fn function_names(&self) -> impl Iterator<Item = &str> {
        self.offer.functions.names()
    }

    /// Lowers the time limit.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(self.timeout.into_iter().fold(timeout, Duration::min)), ..self }
    }

    /// Lowers the memory limit, in bytes.
    pub fn memory(self, bytes: usize) -> Self {
        Self { memory: Some(self.memory.into_iter().fold(bytes, usize::min)), ..self }
    }

    /// Lowers the limit on each output stream and on the value, in bytes.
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

    fn time_limit(&self, limits: &Limits) -> Duration {
        self.timeout.into_iter().fold(limits.timeout, Duration::min)
    }

    /// Whether it needs a thread of its own.
    pub(crate) fn has_callbacks(&self) -> bool {
        self.observer.is_some() || self.offer.may_block()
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
    /// A script's last expression, or what a guest set. None if there is no such thing, if it has no
    /// JSON form or is past the output limit, or if the run failed. `null` is a value.
    pub value: Option<Json>,
    /// Whether output past the limit was dropped, or the value was.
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
