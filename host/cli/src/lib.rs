//! The `transom` command, as a library so that the Python package can ship it.
//!
//! Every command opens one `Host`, which turns requests into calls on the `transom`
//! crate. This crate knows neither wasmtime nor the files under the root.

mod args;
mod audit;
mod commands;
mod failure;
mod host;
mod job;
mod json;
mod limits;
mod log;
mod mcp;
mod run_request;
mod signals;
mod stdout;
pub mod tools;

use std::ffi::OsString;

pub use limits::configured_limits;
#[doc(hidden)]
pub use log::log_to_stderr;
use transom::Compiler;

/// Runs the command and returns its exit status. `compiler` is for a program that is not its own.
pub fn main(args: impl IntoIterator<Item = OsString>, compiler: Option<Compiler>) -> u8 {
    let args: Vec<_> = args.into_iter().collect();
    let failed = commands::failed_status(args.get(1).is_some_and(|name| name == "run"));
    let command = match args::Cli::read(args) {
        Ok(cli) => cli.command,
        Err(usage) => {
            _ = usage.print();
            return if usage.use_stderr() { failed } else { 0 };
        }
    };
    log_to_stderr();
    commands::dispatch(command, compiler)
}
