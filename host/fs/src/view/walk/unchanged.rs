//! Checking by `stat`: how a walk uses the index in a directory that no watch vouches for.
//!
//! Most files there cannot match, if they are still what the index saw. So the thread that has just entered a
//! directory, and has it open, compares the stamps of those files. One that is unchanged gets its summary back,
//! and the walk skips it as it would under a watch. Files that the query does not select cost no system call.

use std::sync::Arc;

use super::selection::{Cursors, Selection};
use crate::Error;
use crate::fault::unless_fatal;
use crate::view::entries::Dir;
use crate::view::reader::ViewReader;
use crate::view::tree::{Origin, Summary};

/// A larger directory is left to the search, whose threads share its files and stop when a page is full.
const MOST_ENTRIES: usize = 4096;
const STATS_PER_CHECK: usize = 16;

/// Marks the files that the selection's contents rule out, in a directory that was just listed.
pub(super) fn rule_out(
    reader: &mut ViewReader,
    dir: &mut Dir,
    selection: &Selection,
    cursors: &Cursors,
) -> Result<(), Error> {
    let Some(filter) = &selection.contents else { return Ok(()) };
    let is_due = matches!(dir.node.origin, Origin::Listed { .. }) && dir.node.len() <= MOST_ENTRIES;
    let Some(node) = is_due.then(|| Arc::get_mut(&mut dir.node)).flatten() else { return Ok(()) };
    let mut stats = 0_usize;
    for (entry, kept) in node.entries.iter_mut() {
        let Some(known) = kept.file().filter(|known| known.is_settled) else { continue };
        // An ignored file is reported whatever it holds.
        let summary = Summary::of_file(&entry, known);
        if entry.is_ignored() || !filter.rules_out(&summary) || selection.interest(cursors, &entry).is_none()
        {
            continue;
        }
        stats += 1;
        if stats.is_multiple_of(STATS_PER_CHECK) {
            reader.session.cancel().check()?;
        }
        if unless_fatal(reader.store.stat_entry(entry))? == Ok(known.stamp) {
            kept.summary = summary;
        }
    }
    Ok(())
}
