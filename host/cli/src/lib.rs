//! The `transom` command, as a library so that the Python package can ship it.
//!
//! `args` reads the command line into a workspace's description and a request. Each of the
//! `commands`, and the `mcp` server, then opens one [`transom_tools::Host`] and passes requests to
//! it. This crate only speaks to the outside: it knows neither wasmtime nor the files under the root.

mod args;
mod commands;
mod mcp;
mod signals;
mod stdout;

use std::ffi::OsString;

use transom::Compiler;
pub use transom_tools::{configured_limits, tools};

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
    transom_tools::log_to_stderr();
    commands::dispatch(command, compiler)
}
