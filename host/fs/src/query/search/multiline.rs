//! Searches a whole text at once, for matches that may span lines.
//!
//! The text is first decoded, with `\n` for every line end. Matches that share a line then form a [`Group`].
//! grep-searcher counts the groups' lines, or selects the lines outside them. It cannot make their rows,
//! because it joins matches on adjacent lines into one block and keeps no positions, and each group must be a
//! row.

use std::cell::RefCell;
use std::ops::Range;

use grep_searcher::Searcher;

use super::searcher::MultilineMatcher;
use super::{EarlyExit, FileSearch, RowBuilder, Search};
use crate::regex::{Matches, Scratch};
use crate::text::{self, count_lines};
use crate::{Error, OutputMode};

impl FileSearch<'_, '_, '_> {
    pub(super) fn across_lines(&mut self, searcher: &mut Searcher, raw: &[u8]) -> Result<(), EarlyExit> {
        let Search { matcher, row_options, request, mode, .. } = self.search;
        if !request.invert && !matcher.may_match(raw) {
            return Ok(());
        }
        let decoded = text::decode(raw);
        let unix = memchr::memchr(b'\r', raw).map(|_| decoded.replace("\r\n", "\n"));
        let text = unix.as_deref().unwrap_or(&decoded);
        let mut lines =
            RowBuilder::whole_text(row_options, text, matches!(decoded, std::borrow::Cow::Owned(_)));
        let wants_rows = *mode == OutputMode::Content;
        let merge = !(wants_rows && row_options.only_matching);
        let mut groups = Groups { text, merge, matches: matcher.matches(text, 0), peeked: None };
        if wants_rows && !request.invert {
            while let Some(group) = self.scratch.with(|scratch| groups.next(scratch))? {
                self.row(&mut lines, group.first, group.last_place)?;
            }
            return Ok(());
        }
        let (scratch, text) = (self.scratch, text.as_bytes());
        let matcher = MultilineMatcher { scratch, groups: RefCell::new(groups), text };
        scratch.search(searcher, matcher, text, |selected| {
            let start = selected.bytes_range_in_buffer().start;
            match wants_rows {
                true => self.row(&mut lines, start..start, start),
                false => self.add_to_count(count_lines(selected.bytes())),
            }
        })
    }
}

/// Matches that are joined by the lines that they share.
pub(super) struct Group {
    pub(super) first: Range<usize>,
    /// A place in the last line that any of them reaches.
    pub(super) last_place: usize,
}

/// The matches of a whole text, with those that share a line taken together.
pub(super) struct Groups<'a> {
    text: &'a str,
    /// If this is false, each match is a group of its own.
    merge: bool,
    matches: Matches<'a>,
    peeked: Option<Range<usize>>,
}

impl Groups<'_> {
    pub(super) fn next(&mut self, scratch: &mut Scratch) -> Result<Option<Group>, Error> {
        let text = self.text;
        // No line starts after the final line end.
        let is_in_a_line =
            |found: &Range<usize>| found.start < text.len() || !(text.is_empty() || text.ends_with('\n'));
        let mut next = || Ok::<_, Error>(self.matches.next(scratch)?.filter(is_in_a_line));
        let last_place = |found: &Range<usize>| found.end.saturating_sub(1).max(found.start);
        let Some(first) = self.peeked.take().map_or_else(&mut next, |peeked| Ok(Some(peeked)))? else {
            return Ok(None);
        };
        let mut last = last_place(&first);
        let mut line_end = None;
        while self.merge
            && let Some(found) = next()?
        {
            let end = *line_end.get_or_insert_with(|| {
                memchr::memchr(b'\n', &text.as_bytes()[last..]).map_or(text.len(), |at| last + at)
            });
            if found.start > end {
                self.peeked = Some(found);
                break;
            }
            last = last_place(&found);
            line_end = line_end.filter(|&end| last <= end);
        }
        Ok(Some(Group { first, last_place: last }))
    }
}
