//! Finds the lines of a text that may hold a match, without looking at each line in turn.
//!
//! A pattern with [finders](super::finder) skips from one of their hits to the next, and only those lines are
//! decoded and shown to an engine. A pattern with none gives the engine all the lines at once, if the raw
//! bytes are already the text that it must see: valid UTF-8 with no `\r`. Otherwise every line is a
//! candidate.
//!
//! The answers are places, in the form that grep-searcher takes. It finds the line around each.

use std::ops::Range;

use grep_matcher::LineMatchKind;

use super::engine::UNINTERRUPTED_WORK;
use super::{ChosenEngine, Matcher, Scratch};
use crate::Error;
use crate::text::{line_around, line_text};

/// The interleaved DFA needs an automaton of its own, which is built once a thread has searched so many
/// bytes.
pub(super) const INTERLEAVE_AFTER: usize = 256 << 10;
/// The bytes that it takes at once. Batches start small, since a search may want only one match.
const BATCH_BYTES: Range<usize> = 1 << 10..32 << 10;

impl Matcher {
    /// Starts a search of `raw`, which holds whole lines.
    pub(crate) fn candidates<'a>(&'a self, raw: &'a [u8]) -> Candidates<'a> {
        let strategy = match self.finders.is_empty().then(|| self.engine_for(raw)) {
            None => Strategy::Finders,
            Some(None) => Strategy::NoMatch,
            // The DFA gives up on a Unicode word boundary at the first byte that is not ASCII.
            Some(Some(chosen)) if chosen.engine.hir.properties().look_set().contains_word_unicode() => {
                Strategy::EveryLine
            }
            Some(Some(_)) if memchr::memchr(b'\r', raw).is_some() => Strategy::EveryLine,
            Some(Some(chosen)) => simdutf8::basic::from_utf8(raw)
                .map_or(Strategy::EveryLine, |text| Strategy::WholeText(chosen, text)),
        };
        Candidates { matcher: self, raw, strategy, hits: Vec::new(), batch_end: 0 }
    }

    /// Whether one raw line, with its line end or without, holds a match.
    #[inline]
    pub(crate) fn matches_line(&self, scratch: &mut Scratch, line: &[u8]) -> Result<bool, Error> {
        let Some(chosen) = self.engine_for(line) else { return Ok(false) };
        Ok(chosen.find_end(scratch, &line_text(line), 0)?.is_some())
    }
}

#[derive(Clone, Copy)]
enum Strategy<'a> {
    Finders,
    WholeText(ChosenEngine<'a>, &'a str),
    EveryLine,
    NoMatch,
}

/// The state of one search through some lines.
pub(crate) struct Candidates<'a> {
    matcher: &'a Matcher,
    raw: &'a [u8],
    strategy: Strategy<'a>,
    /// A place in each matching line up to `batch_end` that is yet to be reported, last first.
    hits: Vec<usize>,
    batch_end: usize,
}

impl Candidates<'_> {
    /// A place in the next line that may match, counted from `from`. Each call must start at the line after
    /// the one that was last reported. For a pattern that is a literal, the place is where its match starts.
    #[inline]
    pub(crate) fn next(
        &mut self,
        scratch: &mut Scratch,
        from: usize,
    ) -> Result<Option<LineMatchKind>, Error> {
        scratch.paced.spend(1)?;
        let confirmed = |place: usize| LineMatchKind::Confirmed(place - from);
        let candidate = |place: usize| LineMatchKind::Candidate(place - from);
        Ok(match self.strategy {
            Strategy::Finders if self.matcher.is_literal => self.by_finders(from).map(confirmed),
            Strategy::Finders => self.by_finders(from).map(candidate),
            Strategy::WholeText(chosen, text) => self.by_engine(scratch, chosen, text, from)?.map(confirmed),
            Strategy::EveryLine => Some(candidate(from)),
            Strategy::NoMatch => None,
        })
    }

    /// Where the last batch that the interleaved DFA searched ends.
    #[cfg(test)]
    pub(super) fn batch_end(&self) -> usize {
        self.batch_end
    }

    /// A place in the next line in which every finder has a hit. Each skips ahead to the others' lines, so
    /// the rarest sets the pace.
    #[inline]
    fn by_finders(&self, mut from: usize) -> Option<usize> {
        let (first, others) = self.matcher.finders.split_first()?;
        'lines: loop {
            let first_hit = first.find(self.raw, from)?;
            if others.is_empty() {
                return Some(first_hit);
            }
            let line = line_around(self.raw, from, first_hit);
            for other in others {
                let hit = other.find(self.raw, line.start)?;
                if hit >= line.end {
                    from = line_around(self.raw, line.end, hit).start;
                    continue 'lines;
                }
            }
            return Some(first_hit);
        }
    }

    /// A place in the next matching line.
    #[inline]
    fn by_engine(
        &mut self,
        scratch: &mut Scratch,
        chosen: ChosenEngine<'_>,
        text: &str,
        from: usize,
    ) -> Result<Option<usize>, Error> {
        while self.hits.is_empty() {
            let from = from.max(self.batch_end);
            if !self.search_batch(scratch, chosen, from)? {
                let place = chosen.find_end(scratch, text, from)?;
                scratch.unfiltered_bytes += place.unwrap_or(text.len()) - from;
                return Ok(place);
            }
        }
        Ok(self.hits.pop())
    }

    /// Fills `hits` from the next batch of lines. Returns false if the interleaved DFA cannot take them.
    fn search_batch(
        &mut self,
        scratch: &mut Scratch,
        chosen: ChosenEngine<'_>,
        from: usize,
    ) -> Result<bool, Error> {
        let (engine, rest) = (chosen.engine, &self.raw[from..]);
        let most = from
            .clamp(BATCH_BYTES.start, BATCH_BYTES.end)
            .min(UNINTERRUPTED_WORK / engine.size)
            .min(rest.len());
        // An empty match at a word boundary could split a character.
        let properties = engine.hir.properties();
        let may_split = properties.minimum_len() == Some(0) && properties.look_set().contains_word();
        let pays = scratch.unfiltered_bytes >= INTERLEAVE_AFTER && most >= BATCH_BYTES.start / 4;
        let is_usable = pays && !may_split && !scratch.interleaving_failed;
        let Some(last) = is_usable.then(|| memchr::memrchr(b'\n', &rest[..most])).flatten() else {
            return Ok(false);
        };
        scratch.paced.spend(last * engine.size)?;
        if engine.find_lines(&mut scratch.caches[chosen.cache], &rest[..=last], &mut self.hits)?.is_none() {
            self.hits.clear();
            scratch.interleaving_failed = true;
            return Ok(false);
        }
        self.hits.iter_mut().for_each(|hit| *hit += from);
        self.hits.sort_unstable_by(|a, b| b.cmp(a));
        self.batch_end = from + last + 1;
        Ok(true)
    }
}
