//! Matching lines. They cross as columns, since each string that the host passes by itself costs a
//! call into the guest's allocator.

use std::iter::repeat_n;
use std::sync::Arc;

use crate::raw::columns::{MatchColumns, Run, StringLists};

/// A matching line; with `only_matching`, one match; with `multiline`, the lines that a match
/// spans. Positions are those of the row's first match, start at 1 and count characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    /// The file.
    pub path: Arc<str>,
    /// Where the match starts.
    pub line: u64,
    /// Where the match starts.
    pub column: u32,
    /// Where the match ends.
    pub end_line: u64,
    /// Just past the match.
    pub end_column: u32,
    /// The text, without its final line end.
    pub text: String,
    /// The column at which `text` starts.
    pub text_column: u32,
    /// The lines of context before.
    pub before: Vec<String>,
    /// The lines of context after.
    pub after: Vec<String>,
    /// Whether a line was cut to `max_columns`.
    pub clipped: bool,
    /// Whether bytes that did not decode became U+FFFD.
    pub lossy: bool,
}

fn strings(column: &[Run]) -> impl Iterator<Item = &str> {
    column.iter().flat_map(|run| run.text.splitn(run.count as usize, '\0'))
}

fn small(column: &[u8], row: usize) -> u32 {
    u32::from_le_bytes(column.as_chunks().0[row])
}

fn large(column: &[u8], row: usize) -> u64 {
    u64::from_le_bytes(column.as_chunks().0[row])
}

/// Gives each row's list in turn.
fn lists(column: Option<&StringLists>) -> impl FnMut(usize) -> Vec<String> {
    let mut column = column.map(|column| (strings(&column.strings), &column.lengths));
    move |row| match &mut column {
        Some((rest, lengths)) => rest.take(small(lengths, row) as usize).map(Into::into).collect(),
        None => Vec::new(),
    }
}

pub(crate) fn rows(all: &MatchColumns) -> Vec<Match> {
    let files = strings(&all.files).enumerate();
    let paths =
        files.flat_map(|(file, path)| repeat_n(Arc::from(path), small(&all.rows_in_file, file) as usize));
    let (mut before, mut after) = (lists(all.before.as_ref()), lists(all.after.as_ref()));
    let mut rows = Vec::with_capacity(all.clipped.len());
    rows.extend(paths.zip(strings(&all.text)).enumerate().map(|(row, (path, text))| Match {
        path,
        line: large(&all.line, row),
        column: small(&all.column, row),
        end_line: large(&all.end_line, row),
        end_column: small(&all.end_column, row),
        text: text.into(),
        text_column: small(&all.text_column, row),
        before: before(row),
        after: after(row),
        clipped: all.clipped[row] != 0,
        lossy: all.lossy[row] != 0,
    }));
    rows
}
