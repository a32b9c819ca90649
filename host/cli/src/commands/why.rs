//! `why`: the rules that bear on a path.

use std::io::Write;

use transom::{Cancel, Compiler, Effect, escaped};

use crate::args::{LimitFlags, WhyArgs};
use crate::failure::Failure;
use crate::host::Host;
use crate::stdout::with_stdout;

pub(super) fn why(
    WhyArgs { path: asked, policy }: WhyArgs,
    compiler: Option<Compiler>,
) -> Result<u8, Failure> {
    let view = Host::open(policy, &LimitFlags::default(), None, compiler)?.view(&Cancel::new());
    let mut path = asked.clone();
    view.localize_path(&mut path)?;
    let findings = view.explain(&path)?;
    with_stdout(|stdout| {
        findings.iter().try_for_each(|finding| writeln!(stdout, "{finding}"))?;
        match findings.iter().all(|finding| matches!(finding.effect, Effect::Missing | Effect::Link)) {
            true => writeln!(stdout, "\"{}\" is allowed: no rule applies to it", escaped(&asked)),
            false => Ok(()),
        }
    })?;
    Ok(0)
}
