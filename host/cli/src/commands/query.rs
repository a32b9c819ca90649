//! The one-shot queries. Each opens the workspace with the saved index, if there is one, prints one
//! answer as text or JSON, and exits as ripgrep would.

use std::io::{IsTerminal, Write};

use clap::ColorChoice;
use transom::{Cancel, Compiler};

use crate::args::{LimitFlags, QueryCommand};
use crate::stdout::with_stdout;
use transom_tools::{Failure, Host};

pub(super) fn query(query: QueryCommand, compiler: Option<Compiler>) -> Result<u8, Failure> {
    let (request, flags) = query.into_request();
    let limits = LimitFlags { timeout: flags.timeout, ..LimitFlags::default() };
    let host = Host::open(flags.policy.workspace(), flags.policy.host_options(&limits, compiler))?;
    let answer = host.if_logged(|| Ok(transom_tools::answer(&host.view(&Cancel::new()), request)?))?;
    with_stdout(|stdout| match flags.json {
        _ if flags.quiet => Ok(()),
        true => {
            serde_json::to_writer(&mut *stdout, &answer).map_err(Into::into).and_then(|()| writeln!(stdout))
        }
        false => write!(stdout, "{}", answer.text().colour(wants_colour(flags.color))),
    })?;
    let is_empty = answer.found_nothing();
    // The process is about to end, and freeing a million rows takes a while.
    std::mem::forget(answer);
    Ok(is_empty.into())
}

fn wants_colour(choice: ColorChoice) -> bool {
    let variable = |name| std::env::var_os(name).unwrap_or_default();
    match choice {
        ColorChoice::Auto => {
            std::io::stdout().is_terminal() && variable("NO_COLOR").is_empty() && variable("TERM") != "dumb"
        }
        choice => choice == ColorChoice::Always,
    }
}
