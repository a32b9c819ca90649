//! Checking by `stat`: how a walk uses the index in a directory that no watch vouches for.
//!
//! Most files there cannot match, if they are still what the index saw. So the thread that enters a directory,
//! and has it open, compares the stamps of those files. Files that the query does not select cost no system call.
//!
//! If the index went by the same rules as this query, an unchanged file is left out before it is even judged.
//! Otherwise it is judged and gets its summary back, and the walk skips it as it would under a watch.

use std::sync::Arc;

use super::selection::{Cursors, Selection};
use crate::Error;
use crate::view::entries::Dir;
use crate::view::reader::{DirSource, Enter, Entered, Need, Shortcut, ViewReader};
use crate::view::scope::DirEntry;
use crate::view::tree::{FileState, Origin, Summary};

/// A larger directory is left to the search, whose threads share its files and stop when a page is full.
const MOST_ENTRIES: usize = 4096;

#[inline]
fn need(selection: &Selection, cursors: &Cursors, entry: &DirEntry, known: &FileState) -> Need {
    match (selection.interest(cursors, entry), &selection.contents) {
        (None, _) => Need::Never,
        (_, Some(filter)) if filter.rules_out(&Summary::of_content(known)) => Need::IfChanged,
        _ => Need::Always,
    }
}

/// Enters and lists a directory for a walk, in which it stands at `cursors`.
pub(super) fn enter(
    reader: &mut ViewReader,
    source: DirSource,
    selection: &Selection,
    cursors: &Cursors,
) -> Result<Entered, Error> {
    let how = Enter { list: true, ignore_rules: selection.ignore_rules };
    let DirSource::Store(permit, earlier) = source else { return reader.enter_from(source, how) };
    let need = &|entry: &DirEntry, known: &FileState| need(selection, cursors, entry, known);
    let mut shortcut = Shortcut { need, most_entries: MOST_ENTRIES, was_taken: false };
    let mut entered = reader.enter_by((permit, earlier), how, &mut shortcut)?;
    if let (Entered::Open(dir), false) = (&mut entered, shortcut.was_taken) {
        rule_out(reader, dir, selection, cursors)?;
    }
    Ok(entered)
}

/// Marks the files that the selection's contents rule out, in a directory that was just listed and judged.
pub(super) fn rule_out(
    reader: &mut ViewReader,
    dir: &mut Dir,
    selection: &Selection,
    cursors: &Cursors,
) -> Result<(), Error> {
    let is_due = selection.contents.is_some()
        && matches!(dir.node.origin, Origin::Listed { .. })
        && dir.node.len() <= MOST_ENTRIES;
    let Some(node) = is_due.then(|| Arc::get_mut(&mut dir.node)).flatten() else { return Ok(()) };
    // A denied or ignored file is reported whatever it holds.
    for (entry, kept) in node.entries.iter_mut().filter(|(entry, _)| entry.is_walked()) {
        if let Some(known) = kept.file()
            && need(selection, cursors, &entry, known) == Need::IfChanged
            && reader.is_unchanged(entry.scope(), &entry, known)?
        {
            kept.summary = Summary::of_content(known);
        }
    }
    Ok(())
}
