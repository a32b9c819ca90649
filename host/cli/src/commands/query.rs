//! `glob`, `grep`, `ls` and `read`: one query, as text or JSON.

use std::io::{IsTerminal, Write};

use clap::ColorChoice;
use transom::{Answer, Cancel, Compiler, Request};

use crate::args::{LimitFlags, QueryFlags};
use crate::failure::Failure;
use crate::host::{Host, Life};
use crate::stdout::with_stdout;

pub(super) fn query(
    (request, flags): (Request, QueryFlags),
    compiler: Option<Compiler>,
) -> Result<u8, Failure> {
    let host = Host::open(
        flags.policy,
        &LimitFlags { timeout: flags.timeout, ..LimitFlags::default() },
        Life::Command { index: false },
        compiler,
    )?;
    let answer = host.if_logged(|| Host::answer(&host.view(&Cancel::new()), request))?;
    with_stdout(|stdout| match flags.json {
        true => {
            serde_json::to_writer(&mut *stdout, &answer).map_err(Into::into).and_then(|()| writeln!(stdout))
        }
        false => write!(stdout, "{}", answer.text().colour(wants_colour(flags.color))),
    })?;
    let is_empty = match &answer {
        Answer::Glob(result) => result.filenames.is_empty(),
        Answer::Grep(result) => result.rows.is_empty(),
        Answer::List(_) | Answer::Read(_) => false,
    };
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
