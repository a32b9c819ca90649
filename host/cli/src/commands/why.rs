//! `why` prints the rules that bear on a path. It names hidden entries, so only the operator's
//! command line has it, and no tool or guest.

use std::io::Write;
use std::time::Instant;

use serde_json::json;
use transom::{Cancel, Compiler, Effect, Error, escaped};

use crate::args::{LimitFlags, WhyArgs};
use crate::stdout::with_stdout;
use transom_tools::{Failure, Host};

pub(super) fn why(
    WhyArgs { path: asked, policy }: WhyArgs,
    compiler: Option<Compiler>,
) -> Result<u8, Failure> {
    let host = Host::open(policy.workspace(), policy.host_options(&LimitFlags::default(), compiler))?;
    let (view, mut path, started) = (host.view(&Cancel::new()), asked.clone(), Instant::now());
    let findings = view.localize_path(&mut path).and_then(|()| view.explain(&path));
    let outcome = findings.as_ref().map_or_else(Error::kind, |_| "ok");
    host.log(json!({ "op": "why", "path": asked }), outcome, started.elapsed());
    let findings = findings?;
    with_stdout(|stdout| {
        findings.iter().try_for_each(|finding| writeln!(stdout, "{finding}"))?;
        match findings.iter().all(|finding| matches!(finding.effect, Effect::Missing | Effect::Link)) {
            true => {
                writeln!(stdout, "{} is allowed: no rule applies to it", escaped(&json!(asked).to_string()))
            }
            false => Ok(()),
        }
    })?;
    Ok(0)
}
