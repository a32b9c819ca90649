//! `index` builds the index of a workspace and saves it in the cache, for later commands to use.

use std::io::Write;

use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};
use transom::Compiler;
use transom_tools::{Failure, Host};

use crate::args::{IndexArgs, LimitFlags};
use crate::stdout::with_stdout;

pub(super) fn index(args: IndexArgs, compiler: Option<Compiler>) -> Result<u8, Failure> {
    if args.policy.no_index {
        return Err(Failure::other("--no-index leaves `index` nothing to do"));
    }
    let limits = LimitFlags { total_memory: args.total_memory, ..LimitFlags::default() };
    let host = Host::open(args.policy.workspace(), args.policy.host_options(&limits, compiler))?;
    // It is drawn only on a terminal.
    let style = ProgressStyle::with_template("Indexing {wide_bar} {pos}/{len} files, {elapsed}");
    let bar =
        ProgressBar::new(0).with_style(style.map_err(Failure::other)?).with_finish(ProgressFinish::AndClear);
    let saved = host.workspace().save_index(|so_far| {
        bar.set_length(so_far.files as u64);
        bar.set_position(so_far.indexed as u64);
    });
    drop(bar);
    let saved = saved?;
    let (indexed, files, size) = (saved.coverage.indexed, saved.coverage.files, HumanBytes(saved.bytes));
    if saved.coverage.out_of_memory && indexed < files {
        tracing::warn!(
            "the index has used its memory, so the rest will be scanned; --total-memory gives it more"
        );
    }
    with_stdout(|stdout| {
        writeln!(stdout, "indexed {indexed} of {files} files, and saved {size} in the cache")
    })?;
    Ok(0)
}
