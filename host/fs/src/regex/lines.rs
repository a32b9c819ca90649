//! Finds the matching lines of a text.

use std::ops::Range;

use super::engine::UNINTERRUPTED_WORK;
use super::{Matcher, Scratch, Suited};
use crate::Error;
use crate::text::{line_around, line_from, line_text};

/// The lanes take a second engine, which this much text pays for.
const WORTH_LANES: usize = 256 << 10;
/// The text that they take at once. It starts small, for a search that wants one match.
const STRETCH: Range<usize> = 1 << 10..32 << 10;

impl Matcher {
    /// Finds the matching lines of `raw`, which holds whole lines.
    pub(crate) fn lines<'a>(&'a self, raw: &'a [u8]) -> MatchingLines<'a> {
        let mut lines =
            MatchingLines { matcher: self, raw, plain: None, at: 0, hits: Vec::new(), stretch_end: 0 };
        if self.finders.is_empty() {
            match self.suited_to(raw) {
                None => lines.at = raw.len(),
                // The fast engine gives up on a Unicode word boundary at the first byte that is not ASCII.
                Some(suited) if suited.engine.hir.properties().look_set().contains_word_unicode() => {}
                Some(_) if memchr::memchr(b'\r', raw).is_some() => {}
                suited => lines.plain = suited.zip(simdutf8::basic::from_utf8(raw).ok()),
            }
        }
        lines
    }
}

pub(crate) struct MatchingLines<'a> {
    matcher: &'a Matcher,
    raw: &'a [u8],
    /// The text, if an engine can take all its lines at once.
    plain: Option<(Suited<'a>, &'a str)>,
    at: usize,
    /// A place in each matching line up to `stretch_end`, last first.
    hits: Vec<usize>,
    stretch_end: usize,
}

/// A line that may match.
pub(crate) struct Candidate {
    /// With its line end.
    pub(crate) line: Range<usize>,
    /// No match starts in so many of its first raw bytes.
    pub(crate) lead: usize,
}

impl MatchingLines<'_> {
    /// The next matching line, with its line end.
    #[inline]
    pub(crate) fn next(&mut self, scratch: &mut Scratch) -> Result<Option<Range<usize>>, Error> {
        while let Some(Candidate { line, .. }) = self.next_candidate(scratch)? {
            if self.plain.is_some() || self.matcher.finder_decides {
                return Ok(Some(line));
            }
            let raw = &self.raw[line.clone()];
            if let Some(suited) = self.matcher.suited_to(raw)
                && suited.detect(scratch, &line_text(raw), 0)?.is_some()
            {
                return Ok(Some(line));
            }
        }
        Ok(None)
    }

    /// The next line that may match, for a caller that will look for its matches anyway.
    #[inline]
    pub(crate) fn next_candidate(&mut self, scratch: &mut Scratch) -> Result<Option<Candidate>, Error> {
        let found = match self.plain {
            _ if self.at == self.raw.len() => None,
            Some((suited, text)) => self
                .next_place(scratch, suited, text)?
                .map(|end| Candidate { line: line_around(self.raw, self.at, end), lead: 0 }),
            None => self.by_finders(),
        };
        let found = found.filter(|found| !found.line.is_empty());
        self.at = found.as_ref().map_or(self.raw.len(), |found| found.line.end);
        scratch.paced.spend(1)?;
        Ok(found)
    }

    /// A place in the next matching line of plain text.
    #[inline]
    fn next_place(
        &mut self,
        scratch: &mut Scratch,
        suited: Suited<'_>,
        text: &str,
    ) -> Result<Option<usize>, Error> {
        while self.hits.is_empty() {
            self.at = self.at.max(self.stretch_end);
            if self.run_lanes(scratch, suited)?.is_none() {
                let place = suited.detect(scratch, text, self.at)?;
                scratch.unfiltered =
                    scratch.unfiltered.map(|so_far| so_far + place.unwrap_or(text.len()) - self.at);
                return Ok(place);
            }
        }
        Ok(self.hits.pop())
    }

    /// Finds the hits of the next stretch of lines. None if the lanes do not suit it.
    fn run_lanes(&mut self, scratch: &mut Scratch, suited: Suited<'_>) -> Result<Option<()>, Error> {
        let (engine, rest) = (suited.engine, &self.raw[self.at..]);
        let most =
            self.at.clamp(STRETCH.start, STRETCH.end).min(UNINTERRUPTED_WORK / engine.size).min(rest.len());
        // An empty match at a word boundary could split a character.
        let properties = engine.hir.properties();
        let may_split = properties.minimum_len() == Some(0) && properties.look_set().contains_word();
        let suits = scratch.unfiltered >= Some(WORTH_LANES) && !may_split && most >= STRETCH.start / 4;
        let Some(last) = suits.then(|| memchr::memrchr(b'\n', &rest[..most])).flatten() else {
            return Ok(None);
        };
        scratch.paced.spend(last * engine.size)?;
        if engine.find_lines(&mut scratch.caches[suited.cache], &rest[..=last], &mut self.hits)?.is_none() {
            self.hits.clear();
            scratch.unfiltered = None;
            return Ok(None);
        }
        self.hits.iter_mut().for_each(|hit| *hit += self.at);
        self.hits.sort_unstable_by(|a, b| b.cmp(a));
        self.stretch_end = self.at + last + 1;
        Ok(Some(()))
    }

    /// The next line in which every finder has a hit. Each skips to the other's, so the rarest leads.
    #[inline]
    fn by_finders(&self) -> Option<Candidate> {
        let Some((first, others)) = self.matcher.finders.split_first() else {
            return Some(Candidate { line: line_from(self.raw, self.at), lead: 0 });
        };
        let mut from = self.at;
        'lines: loop {
            let first_hit = first.find(self.raw, from)?;
            let line = line_around(self.raw, from, first_hit);
            for other in others {
                let hit = other.find(self.raw, line.start)?;
                if hit >= line.end {
                    from = line_around(self.raw, line.end, hit).start;
                    continue 'lines;
                }
            }
            let lead = if self.matcher.finder_decides { first_hit - line.start } else { 0 };
            return Some(Candidate { line, lead });
        }
    }
}
