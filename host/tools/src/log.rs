//! Diagnostics for the operator.
//!
//! They go to standard error only, since standard output may carry a protocol, as one plain line
//! each. `TRANSOM_LOG` sets their level.

use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

/// Sends transom's warnings to standard error, unless the process already collects them.
pub fn log_to_stderr() {
    let asked = std::env::var("TRANSOM_LOG").ok().and_then(|targets| targets.parse().ok());
    let targets = asked
        .unwrap_or_else(|| Targets::new().with_default(Level::ERROR).with_target("transom", Level::INFO));
    let lines = tracing_subscriber::fmt::layer()
        .event_format(Plain)
        .with_writer(std::io::stderr)
        .log_internal_errors(false);
    _ = tracing_subscriber::registry().with(targets).with(lines).try_init();
}

struct Plain;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N>
    for Plain
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut line: Writer<'_>,
        event: &Event<'_>,
    ) -> std::fmt::Result {
        line.write_str(match *event.metadata().level() {
            Level::WARN => "transom: warning: ",
            Level::ERROR | Level::INFO => "transom: ",
            _ => "transom: debug: ",
        })?;
        context.format_fields(line.by_ref(), event)?;
        writeln!(line)
    }
}
