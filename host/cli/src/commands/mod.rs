//! The commands.

mod call;
mod query;
mod run;
mod why;

use std::io::Write;

use clap::CommandFactory;
use transom::Compiler;

use crate::args::{Cli, Command};
use crate::stdout::with_stdout;

/// As in ripgrep, where 1 means that nothing matched.
const FAILED: u8 = 2;
/// A guest could exit with 2 itself.
const DID_NOT_START: u8 = 125;

pub(crate) fn dispatch(command: Command, compiler: Option<Compiler>) -> u8 {
    let failed = if matches!(command, Command::Run(_)) { DID_NOT_START } else { FAILED };
    let status = match command {
        Command::Run(args) => run::run(args, compiler),
        Command::Glob(args) => query::query(args.into_request(), compiler),
        Command::Grep(args) => query::query(args.into_request(), compiler),
        Command::Ls(args) => query::query(args.into_request(), compiler),
        Command::Read(args) => query::query(args.into_request(), compiler),
        Command::Why(args) => why::why(args, compiler),
        Command::Call(args) => call::call(args, compiler),
        Command::Mcp(args) => crate::mcp::serve(args, compiler),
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
