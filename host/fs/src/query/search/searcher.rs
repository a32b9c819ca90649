//! Runs grep-searcher over text in memory, with our matcher as its `Matcher`.
//!
//! The library drives the search: it finds the line around each place that the matcher reports, has
//! candidates checked, inverts the selection and counts lines. It is given slices and never a file, since
//! decoding, the test for a binary file and the limit on a line's length must be the same for `read` and the
//! index, and since the index picks out parts of a file.
//!
//! The library passes a matcher what is left of the slice, and takes no state back. Ours keep state from one
//! call to the next, so each adapter here serves one slice, and works out its place from the length left.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::ops::Range;

use grep_matcher::{LineMatchKind, LineTerminator, Match, NoCaptures};
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkError, SinkMatch};

use super::EarlyExit;
use super::multiline::Groups;
use crate::regex::{Candidates, Matcher, Scratch};
use crate::{Error, Grep, OutputMode};

/// The searcher for one thread of a request.
pub(super) fn build(request: &Grep, mode: OutputMode) -> Searcher {
    let one_match_answers = !request.invert && !matches!(mode, OutputMode::Content | OutputMode::Count);
    SearcherBuilder::new()
        // To the library, this also lets a line end in a bare `\n`.
        .line_terminator(LineTerminator::crlf())
        .multi_line(request.multiline)
        .invert_match(request.invert && !counts_by_subtraction(request, mode))
        .line_number(mode == OutputMode::Content && !request.multiline)
        // Across lines, the library would otherwise gather all adjacent matches before it reports the first.
        .max_matches(one_match_answers.then_some(1))
        .bom_sniffing(false)
        // A slice needs no buffer, and each query would pay for 64 KiB. A limit of 0 is refused.
        .heap_limit(Some(1))
        .build()
}

/// Whether the count is of all lines less those that match, which spares a visit to each of the others.
pub(super) fn counts_by_subtraction(request: &Grep, mode: OutputMode) -> bool {
    request.invert && mode == OutputMode::Count && !request.multiline && request.max_count == 0
}

/// A thread's [`Scratch`], which the library's matcher and its sink use in turn.
pub(super) struct SharedScratch {
    scratch: RefCell<Scratch>,
    /// The library keeps only the text of a matcher's error, so the error itself waits here.
    error: Cell<Option<Error>>,
}

impl SharedScratch {
    pub(super) fn new(scratch: Scratch) -> Self {
        Self { scratch: RefCell::new(scratch), error: Cell::new(None) }
    }

    #[inline]
    pub(super) fn with<T>(&self, work: impl FnOnce(&mut Scratch) -> Result<T, Error>) -> Result<T, Error> {
        work(&mut self.scratch.borrow_mut()).inspect_err(|error| self.error.set(Some(error.clone())))
    }

    /// Calls `selected` for each line that `searcher` selects or, across lines, each run of adjacent ones.
    #[inline]
    pub(super) fn search(
        &self,
        searcher: &mut Searcher,
        matcher: impl grep_matcher::Matcher,
        text: &[u8],
        selected: impl FnMut(&SinkMatch<'_>) -> Result<(), EarlyExit>,
    ) -> Result<(), EarlyExit> {
        let result = searcher.search_slice(matcher, text, Callback(selected));
        result.map_err(|exit| self.error.take().map_or(exit, EarlyExit::Query))
    }
}

struct Callback<F>(F);

impl<F: FnMut(&SinkMatch<'_>) -> Result<(), EarlyExit>> Sink for Callback<F> {
    type Error = EarlyExit;

    #[inline]
    fn matched(&mut self, _: &Searcher, lines: &SinkMatch<'_>) -> Result<bool, EarlyExit> {
        self.0(lines).map(|()| true)
    }
}

impl SinkError for EarlyExit {
    fn error_message<T: Display>(message: T) -> Self {
        Self::Query(Error::Other(message.to_string()))
    }
}

/// Our matcher, for a search of one slice line by line.
pub(super) struct LineMatcher<'a> {
    matcher: &'a Matcher,
    scratch: &'a SharedScratch,
    candidates: RefCell<Candidates<'a>>,
    text: &'a [u8],
    /// The sink looks for each line's matches anyway, so candidates go to it unchecked.
    sink_checks: bool,
    last_place: Cell<usize>,
}

impl<'a> LineMatcher<'a> {
    pub(super) fn new(
        matcher: &'a Matcher,
        scratch: &'a SharedScratch,
        text: &'a [u8],
        sink_checks: bool,
    ) -> Self {
        let candidates = RefCell::new(matcher.candidates(text));
        Self { matcher, scratch, candidates, text, sink_checks, last_place: Cell::new(0) }
    }

    /// How many raw bytes at the start of `line`, which was just selected as a match, are known to start
    /// none.
    #[inline]
    pub(super) fn bytes_before_match(&self, line: &Range<usize>) -> usize {
        if self.matcher.is_literal() { self.last_place.get() - line.start } else { 0 }
    }
}

impl grep_matcher::Matcher for LineMatcher<'_> {
    type Captures = NoCaptures;
    type Error = Error;

    /// The library asks this only to check a candidate, so a match is reported as the whole line.
    #[inline]
    fn find_at(&self, line: &[u8], at: usize) -> Result<Option<Match>, Error> {
        let matches = self.scratch.with(|scratch| self.matcher.matches_line(scratch, line))?;
        Ok(matches.then(|| Match::new(at, line.len())))
    }

    #[inline]
    fn find_candidate_line(&self, rest: &[u8]) -> Result<Option<LineMatchKind>, Error> {
        let from = offset_of(rest, self.text);
        let found = self.scratch.with(|scratch| self.candidates.borrow_mut().next(scratch, from))?;
        Ok(found.map(|found @ (LineMatchKind::Confirmed(place) | LineMatchKind::Candidate(place))| {
            self.last_place.set(from + place);
            if self.sink_checks { LineMatchKind::Confirmed(place) } else { found }
        }))
    }

    fn line_terminator(&self) -> Option<LineTerminator> {
        Some(LineTerminator::crlf())
    }

    fn new_captures(&self) -> Result<NoCaptures, Error> {
        Ok(NoCaptures::new())
    }
}

/// Our matcher, for a search of one text across lines.
///
/// It reports matches that share a line as one. When the library inverts, it resumes after a match's last
/// line, and so would miss a second match that starts there and runs on.
pub(super) struct MultilineMatcher<'a> {
    pub(super) scratch: &'a SharedScratch,
    pub(super) groups: RefCell<Groups<'a>>,
    pub(super) text: &'a [u8],
}

impl grep_matcher::Matcher for MultilineMatcher<'_> {
    type Captures = NoCaptures;
    type Error = Error;

    fn find_at(&self, rest: &[u8], _: usize) -> Result<Option<Match>, Error> {
        let from = offset_of(rest, self.text);
        let group = self.scratch.with(|scratch| self.groups.borrow_mut().next(scratch))?;
        Ok(group
            .map(|group| Match::new(group.first.start - from, rest.len().min(group.last_place + 1 - from))))
    }

    fn new_captures(&self) -> Result<NoCaptures, Error> {
        Ok(NoCaptures::new())
    }
}

/// Where `rest`, which runs to the end of `text`, starts in it.
#[inline]
fn offset_of(rest: &[u8], text: &[u8]) -> usize {
    debug_assert_eq!(rest.as_ptr_range().end, text.as_ptr_range().end);
    text.len() - rest.len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Cancel;
    use crate::regex::Syntax;

    #[test]
    fn a_matchers_error_keeps_its_kind_and_selects_no_line() {
        let cancel = Cancel::new();
        cancel.cancel();
        let matcher = Matcher::new(r"\d\s\d", Syntax::default()).unwrap();
        let scratch = SharedScratch::new(matcher.scratch(&cancel));
        let text = "word\n".repeat(50_000).into_bytes();
        let mut searcher = build(&Grep { invert: true, ..Grep::new("") }, OutputMode::Content);
        let matcher = LineMatcher::new(&matcher, &scratch, &text, false);
        let result = scratch.search(&mut searcher, matcher, &text, |_| panic!("a line was selected"));
        assert!(matches!(result, Err(EarlyExit::Query(Error::Cancelled))));
    }
}
