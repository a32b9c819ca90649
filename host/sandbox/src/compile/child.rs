//! The compiler's process.
//!
//! It first limits itself, as its environment tells it to. Then it reads an origin and a guest on
//! standard input, and writes the compiled form to standard output, or why not to standard error.
//! Its time is counted as processor time over all threads, so a busy host makes it slow but cannot
//! make it fail.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};

use super::Origin;
use crate::limits::{MEMORIES, compiled_bytes};
use crate::linkers::Linkers;

/// Makes a program the compiler. Its values are the bytes of memory and the milliseconds of
/// processor time that it may use.
pub(super) const VARIABLE: &str = "TRANSOM_COMPILER";
/// Starts the output, so that nothing else that a program prints is ever loaded as code.
pub(super) const GREETING: &[u8] = concat!("transom compiler ", env!("CARGO_PKG_VERSION"), "\n").as_bytes();
/// The exit status for bytes that are not a valid guest.
pub(super) const INVALID: i32 = 65;
/// The exit status once the processor time is used up.
pub(super) const OUT_OF_TIME: i32 = 66;
const CLOCK_CHECK: Duration = Duration::from_millis(5);

static THIS_PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// This program's executable, if it has offered to compile.
pub(super) fn this_program() -> Option<&'static Path> {
    THIS_PROGRAM.get().map(PathBuf::as_path)
}

#[cfg(target_os = "linux")]
fn find_this_program() -> PathBuf {
    use std::os::unix::ffi::OsStrExt;
    // The link goes on working after an upgrade has replaced the file.
    let link = Path::new("/proc/self/exe");
    if link.exists() {
        return link.into();
    }
    // With no `/proc`, the kernel still tells the path by which the program was started.
    let started_as = std::ffi::OsStr::from_bytes(rustix::param::linux_execfn().to_bytes());
    std::path::absolute(started_as).unwrap_or_else(|_| link.into())
}

#[cfg(not(target_os = "linux"))]
fn find_this_program() -> PathBuf {
    std::env::current_exe().unwrap_or_default()
}

/// Lets this program be its own compiler. Call it first in `main`.
///
/// A sandbox compiles untrusted bytes by starting the program again. In that child this call does
/// the work and exits; otherwise it returns at once.
pub fn compile_if_asked() {
    serve_as_compiler();
    THIS_PROGRAM.get_or_init(find_this_program);
}

/// As [`compile_if_asked`], for a program that a [`Compiler`](super::Compiler) names but whose own
/// executable is not that program, such as a script.
pub fn serve_as_compiler() {
    let Ok(limits) = std::env::var(VARIABLE) else { return };
    let status = match limit_self(&limits).and_then(|()| serve()) {
        Ok(status) => status,
        Err(error) => {
            eprintln!("{error}");
            1
        }
    };
    std::process::exit(status);
}

fn processor_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default()
}

/// Lowers a limit, unless the process has inherited a lower one.
fn lower(resource: Resource, soft: u64, hard: u64) -> rustix::io::Result<()> {
    let inherited = getrlimit(resource).current.unwrap_or(u64::MAX);
    setrlimit(resource, Rlimit { current: Some(soft.min(inherited)), maximum: Some(hard.min(inherited)) })
}

fn limit_time(most: Duration) -> std::io::Result<()> {
    // What the program did before it became the compiler is no fault of the guest's.
    let end = processor_time().saturating_add(most);
    let watch = move || {
        while processor_time() < end {
            std::thread::sleep(CLOCK_CHECK);
        }
        std::process::exit(OUT_OF_TIME);
    };
    _ = std::thread::Builder::new().stack_size(64 << 10).spawn(watch);
    // The kernel's own limit counts whole seconds, but holds even where no thread could be started.
    Ok(lower(Resource::Cpu, end.as_secs().saturating_add(1), end.as_secs().saturating_add(2))?)
}

fn limit_self(limits: &str) -> std::io::Result<()> {
    let parse = |number: &str| number.parse::<u64>().map_err(std::io::Error::other);
    let (bytes, milliseconds) = limits.split_once(',').unwrap_or_default();
    let limited = lower(Resource::Data, parse(bytes)?, parse(bytes)?);
    // macOS refuses a limit below what the process has already reserved.
    if cfg!(target_os = "linux") {
        limited?;
    }
    setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    // It gives way to the host's queries, and dies with the host.
    _ = rustix::process::nice(5);
    #[cfg(target_os = "linux")]
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
    limit_time(Duration::from_millis(parse(milliseconds)?))
}

fn serve() -> std::io::Result<i32> {
    let (mut origin, mut bytes) = ([0], Vec::new());
    std::io::stdin().read_exact(&mut origin)?;
    std::io::stdin().read_to_end(&mut bytes)?;
    let origin = if origin == [Origin::Interpreter as u8] { Origin::Interpreter } else { Origin::Guest };
    let mut config = crate::engine::config();
    // A memory too sparse for this is filled as each instance starts.
    config.memory_guaranteed_dense_image_size(compiled_bytes(bytes.len()) / (2 * MEMORIES as u64));
    let linkers = wasmtime::Engine::new(&config).and_then(|engine| Linkers::new(&engine));
    match super::prepare::precompile(&linkers.map_err(std::io::Error::other)?, &bytes, origin) {
        Ok(compiled) => {
            let mut stdout = std::io::stdout();
            stdout.write_all(GREETING)?;
            stdout.write_all(&compiled)?;
            stdout.flush().map(|()| 0)
        }
        Err(why) => {
            std::io::stderr().write_all(format!("{:.4000}", why.to_string()).as_bytes()).map(|()| INVALID)
        }
    }
}
