//! Finds the matching lines of a text.

use std::ops::Range;

use super::{Matcher, Scratch, UNINTERRUPTED_WORK, lanes};
use crate::Error;
use crate::text::{line_around, line_from, line_text};

/// The lanes take a second engine, which this much text pays for.
const WORTH_LANES: usize = 256 << 10;
/// The text that they take at once. It starts small, for a search that wants one match.
const STRETCH: Range<usize> = 1 << 10..32 << 10;

impl Matcher {
    /// Finds the matching lines of `raw`, which holds whole lines.
    pub(crate) fn lines<'a>(&'a self, raw: &'a [u8]) -> MatchingLines<'a> {
        // The fast engine gives up on a Unicode word boundary at the first byte that is not ASCII.
        let is_plain = self.finders.is_empty()
            && memchr::memchr(b'\r', raw).is_none()
            && (!self.hir.properties().look_set().contains_word_unicode() || raw.is_ascii());
        let plain = is_plain.then(|| simdutf8::basic::from_utf8(raw).ok()).flatten();
        MatchingLines { matcher: self, raw, plain, at: 0, hits: Vec::new(), stretch_end: 0 }
    }
}

pub(crate) struct MatchingLines<'a> {
    matcher: &'a Matcher,
    raw: &'a [u8],
    /// The text, if the engine can take all its lines at once.
    plain: Option<&'a str>,
    at: usize,
    /// A place in each matching line up to `stretch_end`, last first.
    hits: Vec<usize>,
    stretch_end: usize,
}

impl MatchingLines<'_> {
    /// The next matching line, with its line end.
    #[inline]
    pub(crate) fn next(&mut self, scratch: &mut Scratch) -> Result<Option<Range<usize>>, Error> {
        let Self { matcher, raw, .. } = *self;
        while self.at < raw.len() {
            let (line, is_match) = match self.plain {
                Some(text) => match self.next_place(scratch, text)? {
                    Some(end) => (line_around(raw, self.at, end), true),
                    None => break,
                },
                None => match self.candidate() {
                    Some(line) => (line, matcher.finder_decides),
                    None => break,
                },
            };
            self.at = line.end;
            if !line.is_empty()
                && (is_match || matcher.detect(scratch, &line_text(&raw[line.clone()]), 0)?.is_some())
            {
                return Ok(Some(line));
            }
        }
        self.at = raw.len();
        Ok(None)
    }

    /// A place in the next matching line of plain text.
    #[inline]
    fn next_place(&mut self, scratch: &mut Scratch, text: &str) -> Result<Option<usize>, Error> {
        while self.hits.is_empty() {
            self.at = self.at.max(self.stretch_end);
            if self.run_lanes(scratch)?.is_none() {
                let place = self.matcher.detect(scratch, text, self.at)?;
                scratch.unfiltered =
                    scratch.unfiltered.map(|so_far| so_far + place.unwrap_or(text.len()) - self.at);
                return Ok(place);
            }
        }
        Ok(self.hits.pop())
    }

    /// Finds the hits of the next stretch of lines. None if the lanes do not suit it.
    fn run_lanes(&mut self, scratch: &mut Scratch) -> Result<Option<()>, Error> {
        let (matcher, rest) = (self.matcher, &self.raw[self.at..]);
        let most =
            self.at.clamp(STRETCH.start, STRETCH.end).min(UNINTERRUPTED_WORK / matcher.size).min(rest.len());
        // An empty match at a word boundary could split a character.
        let may_split = matcher.hir.properties().minimum_len() == Some(0)
            && matcher.hir.properties().look_set().contains_word();
        let suits = scratch.unfiltered >= Some(WORTH_LANES) && !may_split && most >= STRETCH.start / 4;
        let Some(last) = suits.then(|| memchr::memrchr(b'\n', &rest[..most])).flatten() else {
            return Ok(None);
        };
        scratch.pace.spend(last * matcher.size)?;
        let stepwise = matcher.stepwise()?;
        let forward = stepwise.forward(scratch.stepwise.get_or_insert_with(|| stepwise.cache()));
        if forward
            .and_then(|(dfa, cache)| lanes::find_lines(dfa, cache, &rest[..=last], &mut self.hits))
            .is_none()
        {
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
    fn candidate(&self) -> Option<Range<usize>> {
        let Some((first, others)) = self.matcher.finders.split_first() else {
            return Some(line_from(self.raw, self.at));
        };
        let mut from = self.at;
        'lines: loop {
            let line = line_around(self.raw, from, first.find(self.raw, from)?);
            for other in others {
                let hit = other.find(self.raw, line.start)?;
                if hit >= line.end {
                    from = line_around(self.raw, line.end, hit).start;
                    continue 'lines;
                }
            }
            return Some(line);
        }
    }
}
