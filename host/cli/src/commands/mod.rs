//! The commands other than `mcp`, and the exit status of each.
//!
//! A command returns its own status, or a failure, which is printed here.

mod call;
mod index;
mod query;
mod run;
mod why;

use std::io::Write;

use clap::CommandFactory;
use transom::{Compiler, Sandbox};

use crate::args::{Cli, Command};
use crate::stdout::with_stdout;

/// A query's is ripgrep's, where 1 means that nothing matched. A guest could exit with 2 itself.
pub(crate) fn failed_status(is_run: bool) -> u8 {
    if is_run { 125 } else { 2 }
}

pub(crate) fn dispatch(command: Command, compiler: Option<Compiler>) -> u8 {
    let failed = failed_status(matches!(command, Command::Run(_)));
    let status = match command {
        Command::Run(args) => run::run(args, compiler),
        Command::Query(query) => query::query(query, compiler),
        Command::Why(args) => why::why(args, compiler),
        Command::Index(args) => index::index(args, compiler),
        Command::Call(args) => call::call(args, compiler),
        Command::Mcp(args) => crate::mcp::serve(args, compiler),
        Command::Precompile { dir } => Sandbox::precompile_built_in(&dir).map(|()| 0).map_err(Into::into),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "transom", &mut script);
            with_stdout(|stdout| stdout.write_all(&script)).map(|()| 0)
        }
    };
    status.unwrap_or_else(|failure| {
        _ = writeln!(std::io::stderr(), "transom: {failure}");
        failed
    })
}
