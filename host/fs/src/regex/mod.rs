//! The one matcher. It decides every match, whatever chose the bytes that it is shown.
//!
//! A pattern is parsed once. From its tree come the engine, and the text that any match
//! [`Need`]s, which both the [`finder`]s here and the index use to pass over the rest.

mod finder;
mod lanes;
mod lines;
mod need;
mod parse;
mod stepwise;

use std::ops::Range;
use std::sync::OnceLock;

use finder::Finder;
pub(crate) use need::{Choice, Need, cross};
pub(crate) use parse::Syntax;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::{Input, meta};
use regex_syntax::hir::{Hir, HirKind};
use stepwise::Stepwise;

use crate::cancel::Pace;
use crate::{Cancel, Error, limits};

/// The most work, in bytes times pattern size, given to an engine that cannot be interrupted.
const UNINTERRUPTED_WORK: usize = 1 << 22;

pub(crate) struct Matcher {
    hir: Hir,
    regex: meta::Regex,
    need: Need,
    finders: Vec<Finder>,
    /// The one finder looks for the whole pattern.
    finder_decides: bool,
    size: usize,
    stepwise: OnceLock<Result<Stepwise, Error>>,
}

/// One thread's working memory for a [`Matcher`].
pub(crate) struct Scratch {
    cache: meta::Cache,
    stepwise: Option<stepwise::Cache>,
    pace: Pace,
    /// Text shown so far with no finder to thin it out. None once the lanes have given up.
    unfiltered: Option<usize>,
}

impl Matcher {
    pub(crate) fn new(pattern: &str, syntax: Syntax) -> Result<Self, Error> {
        let hir = parse::parse(pattern, syntax)?;
        let config = meta::Config::new()
            .which_captures(WhichCaptures::Implicit)
            .nfa_size_limit(Some(limits::REGEX_PROGRAM.value))
            .hybrid_cache_capacity(stepwise::CACHE_BYTES)
            .dfa(false)
            .onepass(false);
        let regex = meta::Builder::new().configure(config).build_from_hir(&hir);
        let regex = regex.map_err(|_| limits::REGEX_PROGRAM.exceeded())?;
        let need = Need::of(&hir);
        let finders = finder::choose(&hir, &need);
        let finder_decides = matches!((hir.kind(), &finders[..]), (HirKind::Literal(literal), [finder])
            if finder.is_exactly(&literal.0) && !literal.0.contains(&b'\r'));
        Ok(Self {
            size: size(&hir).max(1),
            hir,
            regex,
            need,
            finders,
            finder_decides,
            stepwise: OnceLock::new(),
        })
    }

    pub(crate) fn need(&self) -> &Need {
        &self.need
    }

    pub(crate) fn scratch(&self, cancel: &Cancel) -> Scratch {
        Scratch {
            cache: self.regex.create_cache(),
            stepwise: None,
            pace: Pace::new(cancel),
            unfiltered: Some(0),
        }
    }

    /// False only if the raw text cannot hold a match.
    pub(crate) fn may_match(&self, raw: &[u8]) -> bool {
        self.finders.iter().all(|finder| finder.find(raw, 0).is_some())
    }

    fn is_brief(&self, length: usize) -> bool {
        length.saturating_mul(self.size) <= UNINTERRUPTED_WORK
    }

    /// The first match that starts at or after `from`.
    pub(crate) fn find(
        &self,
        scratch: &mut Scratch,
        text: &str,
        from: usize,
    ) -> Result<Option<Range<usize>>, Error> {
        if self.is_brief(text.len() - from) || self.finder_decides {
            let found = self.regex.search_with(&mut scratch.cache, &Input::new(text).range(from..));
            scratch.pace.spend(
                (found.map_or(text.len(), |found| found.end()) - from + 1).saturating_mul(self.size),
            )?;
            return Ok(found.map(|found| found.range()));
        }
        let stepwise = self.stepwise()?;
        let cache = scratch.stepwise.get_or_insert_with(|| stepwise.cache());
        stepwise.find(cache, &mut scratch.pace, text, from)
    }

    fn stepwise(&self) -> Result<&Stepwise, Error> {
        self.stepwise.get_or_init(|| Stepwise::new(&self.hir, self.size)).as_ref().map_err(Clone::clone)
    }

    /// A place in the first line from `from` that holds a match.
    fn detect(&self, scratch: &mut Scratch, text: &str, from: usize) -> Result<Option<usize>, Error> {
        if !self.is_brief(text.len() - from) {
            return Ok(self.find(scratch, text, from)?.map(|found| found.end));
        }
        let input = Input::new(text).range(from..).earliest(true);
        let end = self.regex.search_half_with(&mut scratch.cache, &input).map(|end| end.offset());
        scratch.pace.spend((end.unwrap_or(text.len()) - from + 1) * self.size)?;
        Ok(end)
    }
}

/// Roughly how many states of the pattern can be live at once.
fn size(hir: &Hir) -> usize {
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Repetition(repeat) => {
            size(&repeat.sub).saturating_mul(repeat.max.unwrap_or(repeat.min).max(1) as usize)
        }
        kind => kind.subs().iter().map(size).fold(1, usize::saturating_add),
    }
}

/// The matches in a text, in order. An empty match right after another is not one.
#[derive(Default)]
pub(crate) struct Matches {
    from: usize,
    last_end: Option<usize>,
}

impl Matches {
    pub(crate) fn next(
        &mut self,
        matcher: &Matcher,
        scratch: &mut Scratch,
        text: &str,
    ) -> Result<Option<Range<usize>>, Error> {
        while self.from <= text.len() {
            let Some(found) = matcher.find(scratch, text, self.from)? else { break };
            let step =
                if found.is_empty() { text[found.end..].chars().next().map_or(1, char::len_utf8) } else { 0 };
            self.from = found.end + step;
            if self.last_end.replace(found.end) != Some(found.end) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}
