//! Searches a whole text at once, for matches that may span lines.

use std::ops::Range;

use super::{FileSearch, Halt, Lines, Search};
use crate::regex::{Matches, Scratch};
use crate::text::{self, count_line_ends, line_from};
use crate::{Error, OutputMode};

impl FileSearch<'_, '_, '_> {
    pub(super) fn across_lines(&mut self, raw: &[u8]) -> Result<(), Halt> {
        let Search { matcher, shape, request, mode, .. } = self.search;
        if !request.invert && !matcher.may_match(raw) {
            return Ok(());
        }
        let decoded = text::decode(raw);
        let unix = memchr::memchr(b'\r', raw).map(|_| decoded.replace("\r\n", "\n"));
        let text = unix.as_deref().unwrap_or(&decoded);
        let mut lines = Lines::many(shape, text, matches!(decoded, std::borrow::Cow::Owned(_)));
        let wants_rows = *mode == OutputMode::Content;
        let merge = !(wants_rows && shape.only_matching);
        let mut groups = Groups { text, merge, matches: matcher.matches(text, 0), peeked: None };
        let mut select = |this: &mut Self, found: Range<usize>, last: usize| match wants_rows {
            true => this.row(&mut lines, found, last),
            false => this.tally(count_line_ends(&text.as_bytes()[found.start..last]) + 1),
        };
        let mut unmatched = 0;
        loop {
            let group = groups.next(self.scratch)?;
            let first_line = |(found, _): &(Range<usize>, usize)| {
                text::line_around(text.as_bytes(), unmatched, found.start).start
            };
            let until = if request.invert { group.as_ref().map_or(text.len(), first_line) } else { 0 };
            while unmatched < until {
                select(self, unmatched..unmatched, unmatched)?;
                unmatched = line_from(text.as_bytes(), unmatched).end;
            }
            match group {
                Some((_, last)) if request.invert => unmatched = line_from(text.as_bytes(), last).end,
                Some((found, last)) => select(self, found, last)?,
                None => return Ok(()),
            }
        }
    }
}

/// The matches of a whole text, with those that share a line taken together.
struct Groups<'a> {
    text: &'a str,
    merge: bool,
    matches: Matches<'a>,
    peeked: Option<Range<usize>>,
}

impl Groups<'_> {
    /// The group's first match, and a place in its last line.
    fn next(&mut self, scratch: &mut Scratch) -> Result<Option<(Range<usize>, usize)>, Error> {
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
        Ok(Some((first, last)))
    }
}
