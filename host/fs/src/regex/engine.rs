//! Holds a pattern's automata, and chooses how each search is run.
//!
//! Building an automaton can take longer than a whole indexed query, so each is built only when some text
//! needs it. A search whose worst case is short goes to the library's regex, which is the fastest. Any other
//! goes to [`Stepwise`], which checks the deadline as it runs.

use std::ops::Range;
use std::sync::OnceLock;

use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::{Input, meta};
use regex_syntax::hir::{Class, Hir, HirKind};

use super::interleaved_dfa;
use super::stepwise::{self, Stepwise};
use crate::cancel::PacedCancel;
use crate::{Error, limits};

/// The most work, in bytes times pattern size, given to a search that cannot be interrupted.
pub(super) const UNINTERRUPTED_WORK: usize = 1 << 22;
/// A generous figure for what a byte of a literal, or a range of a class, takes once compiled.
const PIECE_BYTES: usize = 1 << 10;
/// A pattern past this size may be a long list of words, which the library can find with no automaton.
const LARGE: usize = 1 << 10;

pub(super) struct Engine {
    pub(super) hir: Hir,
    /// Roughly how many states of the pattern can be live at once.
    pub(super) size: usize,
    /// Whether the library should look for literals, as no finder has.
    uses_prefilter: bool,
    regex: OnceLock<Result<meta::Regex, Error>>,
    stepwise: OnceLock<Result<Stepwise, Error>>,
}

/// One thread's working memory for an [`Engine`].
#[derive(Default)]
pub(super) struct Cache {
    regex: Option<meta::Cache>,
    stepwise: Option<stepwise::Cache>,
}

impl Engine {
    pub(super) fn new(hir: Hir, uses_prefilter: bool) -> Self {
        let size = weight(&hir, |_| 1).max(1);
        let uses_prefilter = uses_prefilter || size > LARGE;
        Self { hir, size, uses_prefilter, regex: OnceLock::new(), stepwise: OnceLock::new() }
    }

    /// Refuses a pattern that is too large now, so that the error does not depend on the files.
    pub(super) fn check_size(&self) -> Result<(), Error> {
        let ranges = |class: &Class| match class {
            Class::Unicode(set) => set.ranges().len(),
            Class::Bytes(set) => set.ranges().len(),
        };
        let most_bytes = weight(&self.hir, ranges).saturating_mul(PIECE_BYTES);
        if most_bytes <= limits::REGEX_PROGRAM.value { Ok(()) } else { self.regex().map(drop) }
    }

    #[inline]
    fn regex(&self) -> Result<&meta::Regex, Error> {
        let build = || {
            let config = meta::Config::new()
                .which_captures(WhichCaptures::Implicit)
                .nfa_size_limit(Some(limits::REGEX_PROGRAM.value))
                .hybrid_cache_capacity(stepwise::CACHE_BYTES)
                .auto_prefilter(self.uses_prefilter)
                .dfa(false)
                .onepass(false);
            let regex = meta::Builder::new().configure(config).build_from_hir(&self.hir);
            regex.map_err(|_| limits::REGEX_PROGRAM.exceeded())
        };
        self.regex.get_or_init(build).as_ref().map_err(Clone::clone)
    }

    #[inline]
    fn uninterrupted<'a>(&self, cache: &'a mut Cache) -> Result<(&meta::Regex, &'a mut meta::Cache), Error> {
        let regex = self.regex()?;
        Ok((regex, cache.regex.get_or_insert_with(|| regex.create_cache())))
    }

    fn stepwise<'a>(&self, cache: &'a mut Cache) -> Result<(&Stepwise, &'a mut stepwise::Cache), Error> {
        let stepwise = self.stepwise.get_or_init(|| Stepwise::new(&self.hir, self.size));
        let stepwise = stepwise.as_ref().map_err(Clone::clone)?;
        Ok((stepwise, cache.stepwise.get_or_insert_with(|| stepwise.cache())))
    }

    /// Whether the library's regex has been built, and whether the automata for [`Stepwise`] have.
    #[cfg(test)]
    pub(super) fn built(&self) -> (bool, bool) {
        (self.regex.get().is_some(), self.stepwise.get().is_some())
    }

    fn is_short(&self, length: usize) -> bool {
        length.saturating_mul(self.size) <= UNINTERRUPTED_WORK
    }

    /// The first match that starts at or after `from`.
    pub(super) fn find(
        &self,
        cache: &mut Cache,
        paced: &mut PacedCancel,
        text: &str,
        from: usize,
    ) -> Result<Option<Range<usize>>, Error> {
        if !self.is_short(text.len() - from) {
            let (stepwise, cache) = self.stepwise(cache)?;
            return stepwise.find(cache, paced, text, from);
        }
        let (regex, cache) = self.uninterrupted(cache)?;
        let found = regex.search_with(cache, &Input::new(text).range(from..)).map(|found| found.range());
        paced.spend((found.as_ref().map_or(text.len(), |found| found.end) - from + 1) * self.size)?;
        Ok(found)
    }

    /// A place in the first line from `from` that holds a match.
    pub(super) fn find_end(
        &self,
        cache: &mut Cache,
        paced: &mut PacedCancel,
        text: &str,
        from: usize,
    ) -> Result<Option<usize>, Error> {
        if !self.is_short(text.len() - from) {
            return Ok(self.find(cache, paced, text, from)?.map(|found| found.end));
        }
        let (regex, cache) = self.uninterrupted(cache)?;
        let input = Input::new(text).range(from..).earliest(true);
        let end = regex.search_half_with(cache, &input).map(|end| end.offset());
        paced.spend((end.unwrap_or(text.len()) - from + 1) * self.size)?;
        Ok(end)
    }

    /// Runs [`interleaved_dfa::find_lines`] on this pattern's forward DFA.
    pub(super) fn find_lines(
        &self,
        cache: &mut Cache,
        lines: &[u8],
        hits: &mut Vec<usize>,
    ) -> Result<Option<()>, Error> {
        let (stepwise, cache) = self.stepwise(cache)?;
        Ok(stepwise
            .forward(cache)
            .and_then(|(dfa, cache)| interleaved_dfa::find_lines(dfa, cache, lines, hits)))
    }
}

/// The pieces of a pattern once its repeats are written out.
fn weight(hir: &Hir, of_class: fn(&Class) -> usize) -> usize {
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Class(class) => of_class(class).max(1),
        HirKind::Repetition(repeat) => {
            let copies = repeat.max.unwrap_or(repeat.min).max(1) as usize;
            weight(&repeat.sub, of_class).saturating_add(1).saturating_mul(copies)
        }
        kind => kind.subs().iter().map(|sub| weight(sub, of_class)).fold(1, usize::saturating_add),
    }
}
