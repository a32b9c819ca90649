//! The host's end of the compiler's process.
//!
//! It starts the child, feeds it the guest, and turns the way that it ended into an error that names
//! the limit, if one was reached. The child holds itself to its time and memory. This end bounds its
//! output, and kills it when the load is dropped.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rustix::process::{Resource, Signal, getrlimit};
use transom_fs::Cancel;

use super::Origin;
use super::child::{self, GREETING, INVALID, OUT_OF_TIME};
use crate::engine::{is_capped, memory_cap_advice};
use crate::limits::compiled_bytes;
use crate::{Limits, SandboxError};

const CHECK_INTERVAL: Duration = Duration::from_millis(5);

/// A program that compiles guests: the `transom` command of this same version, or any that calls
/// [`compile_if_asked`](crate::compile_if_asked). What it gives back is run as native code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compiler {
    program: PathBuf,
    args: Vec<OsString>,
    variables: Vec<(OsString, OsString)>,
}

impl Compiler {
    /// The program, and the arguments that it needs to get as far as compiling.
    pub fn new(program: impl Into<PathBuf>, args: impl IntoIterator<Item = OsString>) -> Self {
        Self { program: program.into(), args: args.into_iter().collect(), variables: Vec::new() }
    }

    /// Sets a variable in the program's environment, which is otherwise this process's.
    #[must_use]
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// This program, if it has offered.
    pub(crate) fn this_program() -> Option<Self> {
        child::this_program().map(|program| Self::new(program, []))
    }

    pub(super) fn compile(
        &self,
        bytes: &[u8],
        origin: Origin,
        limits: &Limits,
        cancel: &Cancel,
    ) -> Result<Vec<u8>, SandboxError> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let milliseconds = u64::try_from(limits.compile_time.as_millis()).unwrap_or(u64::MAX);
        let unavailable = |cause: io::Error| match cause.kind() {
            io::ErrorKind::WouldBlock => {
                failure(&format!("{cause}; raise the limit on processes (`ulimit -u`)"))
            }
            _ => failure(&cause.to_string()),
        };
        let mut child = Command::new(&self.program)
            .args(&self.args)
            .envs(self.variables.iter().cloned())
            .env(child::VARIABLE, format!("{},{milliseconds}", limits.compile_memory))
            .env("RAYON_NUM_THREADS", cores.min(8).to_string())
            // glibc would reserve 64 MiB for each thread's heap, which counts toward `ulimit -v`.
            .envs(is_capped(Resource::As).then_some(("MALLOC_ARENA_MAX", "1")))
            .env_remove("RUST_BACKTRACE")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(unavailable)?;
        let most = compiled_bytes(bytes.len());
        let (status, mut compiled, complaint) =
            converse(&mut child, [&[origin as u8], bytes], most + 1, cancel).map_err(unavailable)?;
        let complaint = String::from_utf8_lossy(&complaint);
        let is_out_of_memory =
            ["memory allocation", "out of memory"].iter().any(|sign| complaint.contains(sign));
        match status.code() {
            _ if compiled.len() as u64 > most => Err(SandboxError::LimitExceeded {
                limit: "bytes that a guest of this size compiles to",
                value: most,
            }),
            Some(0) if compiled.starts_with(GREETING) => {
                compiled.drain(..GREETING.len());
                Ok(compiled)
            }
            Some(INVALID) => Err(SandboxError::invalid(complaint)),
            code if code == Some(OUT_OF_TIME) || status.signal() == Some(Signal::XCPU.as_raw()) => {
                Err(SandboxError::LimitExceeded {
                    limit: "ms of processor time to compile a guest (`compile_time`)",
                    value: milliseconds,
                })
            }
            _ if cancel.check().is_err() => Err(failure("it was cancelled")),
            _ if is_out_of_memory && is_memory_capped_below(limits.compile_memory) => {
                Err(failure("it ran out of memory"))
            }
            _ if is_out_of_memory => Err(SandboxError::LimitExceeded {
                limit: "bytes of memory to compile a guest",
                value: limits.compile_memory as u64,
            }),
            _ if complaint.contains("overflowed its stack") => {
                Err(SandboxError::invalid("it is nested too deeply to compile"))
            }
            _ => {
                tracing::error!("the compiler {} ended with {status}: {complaint}", self.program.display());
                Err(failure("the operator's log has the details"))
            }
        }
    }
}

/// A process that is short of memory fails in many ways, so any failure mentions a limit that is in force.
fn failure(cause: &str) -> SandboxError {
    let advice = memory_cap_advice().map(|advice| format!(" ({advice})")).unwrap_or_default();
    SandboxError::Unavailable(format!("the compiler's process failed: {cause}{advice}"))
}

/// Whether a limit that the compiler inherits stops it before `compile_memory` does.
fn is_memory_capped_below(compile_memory: usize) -> bool {
    let caps = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
    caps.into_iter().flatten().any(|cap| cap <= compile_memory as u64)
}

/// Up to `most` bytes. The pipe is then closed, which fails a writer that has more.
fn drain(pipe: Option<impl Read>, most: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    _ = pipe.map(|pipe| pipe.take(most).read_to_end(&mut bytes));
    bytes
}

/// Feeds the child and collects what it writes. It has been reaped when this returns.
fn converse(
    child: &mut Child,
    input: [&[u8]; 2],
    most_output: u64,
    cancel: &Cancel,
) -> io::Result<(ExitStatus, Vec<u8>, Vec<u8>)> {
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (done, finished) = mpsc::channel();
    std::thread::scope(|scope| {
        // A child that stops reading has failed, and its status will say how.
        let talk = move || {
            _ = stdin.map(|mut stdin| input.iter().try_for_each(|part| stdin.write_all(part)));
            _ = done.send((drain(stdout, most_output), drain(stderr, u64::MAX)));
        };
        let started = std::thread::Builder::new().name("transom-compile".into()).spawn_scoped(scope, talk);
        let (compiled, complaint) = loop {
            match finished.recv_timeout(CHECK_INTERVAL) {
                Err(RecvTimeoutError::Timeout) if cancel.check().is_ok() => {}
                Ok(output) => break output,
                Err(_) => break child.kill().map(|()| Default::default())?,
            }
        };
        let status = child.wait()?;
        started.map(|_| (status, compiled, complaint))
    })
}
