//! `run` runs one guest with this process's standard streams, and exits with its status.
//!
//! The guest's output is passed on as it is written. A reader that stops reading would block that
//! past any deadline, so a watchdog thread ends the process soon after the time limit.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use transom::{Cancel, Compiler, Outcome, Run, SandboxError, Stream};

use crate::args::RunArgs;
use crate::stdout::Unbuffered;
use transom_tools::{Failure, Host, Job, Lang, Program};

/// How long past its deadline a run may be stuck writing to a reader that does not read.
const STUCK_WRITE: Duration = Duration::from_millis(500);

pub(super) fn run(args: RunArgs, compiler: Option<Compiler>) -> Result<u8, Failure> {
    let is_audited = args.policy.audit.is_some();
    let host = Arc::new(Host::open(
        args.policy.workspace().index(args.index).index_on_demand(!args.policy.no_index),
        args.policy.host_options(&args.limits, compiler),
    )?);
    let mut positional = args.file.into_iter().chain(args.args);
    let (program, file) = match args.code {
        Some(code) => (args.lang.unwrap_or_default().program(code), None),
        None => {
            let file = positional.next().unwrap_or_default();
            (read_program(&file, args.lang, host.limits().guest_size)?, Some(file))
        }
    };
    let cannot_write = Arc::new(OnceLock::new());
    let job = Job {
        file,
        args: positional.collect(),
        timeout: args.limits.timeout,
        host_paths: true,
        ..Job::new(
            program,
            Run::new().value(false).inherit_stdin().stream(output_forwarder(cannot_write.clone())),
        )
    };
    let give_up_after = host.limits().timeout.saturating_add(STUCK_WRITE);
    let (cancel, watched, summary) = (Cancel::new(), host.clone(), is_audited.then(|| job.summary()));
    let watchdog = move || {
        _ = std::thread::Builder::new().spawn(move || {
            std::thread::sleep(give_up_after);
            watched.log(summary.into(), "timed-out", give_up_after);
            std::process::exit(124);
        });
    };
    if is_audited {
        cancel_at_a_signal(cancel.clone()).map_err(|error| {
            Failure::other(format!("the thread that waits for signals cannot start: {error}"))
        })?;
    }
    let report = host.if_logged(|| host.sandbox()?.block_on(host.run(job, &cancel.child(), watchdog)))?;
    // A full disk must not pass for a reader that has had enough.
    if let Some(error) = cannot_write.get() {
        tracing::error!("the guest's output cannot be written: {error}");
        return Ok(126);
    }
    // Whoever closed the pipe has all that they want.
    if report.outcome == Outcome::Cancelled && cancel.check().is_ok() {
        return Ok(0);
    }
    _ = io::stderr().write_all(report.stderr_text().as_bytes());
    // The process is about to end, so tearing the engine down would only add to its time.
    std::mem::forget(host);
    Ok(report.exit_code as u8)
}

/// A run that a signal killed outright would be missing from the audit log.
fn cancel_at_a_signal(cancel: Cancel) -> io::Result<()> {
    let (runtime, stop) = crate::signals::listen()?;
    let wait = move || {
        runtime.block_on(stop);
        cancel.cancel();
        std::thread::sleep(STUCK_WRITE);
        std::process::exit(130);
    };
    std::thread::Builder::new().spawn(wait).map(drop)
}

fn read_program(file: &str, lang: Option<Lang>, most: usize) -> Result<Program, Failure> {
    let mut bytes = Vec::new();
    let source: io::Result<Box<dyn Read>> = if file == "-" {
        Ok(Box::new(io::stdin()))
    } else {
        File::open(file).map(|file| Box::new(file) as _)
    };
    let read = source.and_then(|source| source.take((most as u64).saturating_add(1)).read_to_end(&mut bytes));
    if read.map_err(|error| Failure::other(format!("{file} cannot be read: {error}")))? > most {
        return Err(SandboxError::LimitExceeded { limit: "bytes in a guest", value: most as u64 }.into());
    }
    let extension = Path::new(file).extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let lang = match (lang, &*extension) {
        (Some(lang), _) => lang,
        (_, "js" | "mjs" | "cjs") => Lang::JavaScript,
        (_, "ts" | "mts" | "cts") => Lang::TypeScript,
        (_, "py") => Lang::Python,
        _ if matches!(&*extension, "wasm" | "wat") || bytes.starts_with(b"\0asm") => {
            return Ok(Program::Wasm(bytes));
        }
        _ if file == "-" => Lang::Python,
        _ => {
            return Err(Failure::other(format!(
                "{file} is not a .wasm, .wat, .py, .js or .ts file; give its --lang"
            )));
        }
    };
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(lang.program(text.into_owned())),
        _ => Err(Failure::other(format!(
            "{file} is neither UTF-8 nor UTF-16 with a byte-order mark; save it as UTF-8"
        ))),
    }
}

/// Passes a guest's output on: untouched to a file or a pipe, and to a terminal with no way to drive it.
fn output_forwarder(
    cannot_write: Arc<OnceLock<String>>,
) -> impl FnMut(Stream, &[u8]) -> io::Result<()> + Send {
    let terminals = [io::stdout().is_terminal(), io::stderr().is_terminal()];
    let mut decoders = terminals
        .map(|is_terminal| is_terminal.then(|| encoding_rs::UTF_8.new_decoder_without_bom_handling()));
    move |stream, bytes| {
        let escaped = decoders[stream as usize].as_mut().map(|decoder| {
            let mut text = String::with_capacity(3 * bytes.len() + 16);
            _ = decoder.decode_to_string(bytes, &mut text, false);
            text.replace("\r\n", "\n").split('\n').map(transom::escaped).collect::<Vec<_>>().join("\n")
        });
        let bytes = escaped.as_ref().map_or(bytes, String::as_bytes);
        let written = match stream {
            Stream::Stdout => Unbuffered(io::stdout()).write_all(bytes),
            Stream::Stderr => Unbuffered(io::stderr()).write_all(bytes),
        };
        if let Err(error) = &written
            && error.kind() != io::ErrorKind::BrokenPipe
        {
            _ = cannot_write.set(error.to_string());
        }
        written
    }
}
