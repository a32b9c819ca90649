//! The one matcher. It decides every match, whatever chose the bytes that it is shown.
//!
//! A pattern is parsed once. From its tree come the engines, and the text that any match
//! must hold ([`RequiredLiterals`]), which both the [`finder`]s here and the index use to pass over the rest.

mod ascii;
mod engine;
mod finder;
mod lanes;
mod lines;
mod parse;
mod required;
mod stepwise;

use std::ops::Range;

use engine::Engine;
use finder::Finder;
pub(crate) use lines::Candidate;
pub(crate) use parse::Syntax;
use regex_syntax::hir::HirKind;
pub(crate) use required::{Choice, Piece, RequiredLiterals, cross};

use crate::cancel::PacedCancel;
use crate::{Cancel, Error};

pub(crate) struct Matcher {
    engine: Engine,
    on_ascii: OnAscii,
    required: RequiredLiterals,
    finders: Vec<Finder>,
    /// The one finder looks for the whole pattern.
    finder_decides: bool,
}

/// What the pattern comes to in ASCII text.
enum OnAscii {
    Same,
    Simpler(Box<Engine>),
    NoMatch,
}

/// One thread's working memory for a [`Matcher`].
pub(crate) struct Scratch {
    /// For the whole pattern's engine, and for the simpler one.
    caches: [engine::Cache; 2],
    paced: PacedCancel,
    /// Text shown so far with no finder to thin it out. None once the lanes have given up.
    unfiltered: Option<usize>,
}

/// The engine that suits some text, and which cache is its own.
#[derive(Clone, Copy)]
struct Suited<'a> {
    engine: &'a Engine,
    cache: usize,
}

impl Suited<'_> {
    #[inline]
    fn detect(self, scratch: &mut Scratch, text: &str, from: usize) -> Result<Option<usize>, Error> {
        self.engine.detect(&mut scratch.caches[self.cache], &mut scratch.paced, text, from)
    }
}

impl Matcher {
    pub(crate) fn new(pattern: &str, syntax: Syntax) -> Result<Self, Error> {
        let hir = parse::parse(pattern, syntax)?;
        let ascii = ascii::restrict(&hir);
        let required = RequiredLiterals::of(&hir, ascii.is_none().then_some(RequiredLiterals::NotAscii));
        let finders = finder::choose(&hir, &required);
        let finder_decides = matches!((hir.kind(), &finders[..]), (HirKind::Literal(literal), [finder])
            if finder.is_exactly(&literal.0) && !literal.0.contains(&b'\r'));
        let seeks_literals = syntax.multiline || finders.is_empty();
        let engine = Engine::new(hir, seeks_literals);
        engine.check_size()?;
        let on_ascii = match ascii.map(|simpler| Engine::new(simpler, seeks_literals)) {
            Some(simpler) if simpler.hir != engine.hir && simpler.check_size().is_ok() => {
                OnAscii::Simpler(Box::new(simpler))
            }
            Some(_) => OnAscii::Same,
            None => OnAscii::NoMatch,
        };
        Ok(Self { engine, on_ascii, required, finders, finder_decides })
    }

    pub(crate) fn required(&self) -> &RequiredLiterals {
        &self.required
    }

    pub(crate) fn scratch(&self, cancel: &Cancel) -> Scratch {
        Scratch { caches: Default::default(), paced: PacedCancel::new(cancel), unfiltered: Some(0) }
    }

    /// False only if the raw text cannot hold a match.
    pub(crate) fn may_match(&self, raw: &[u8]) -> bool {
        self.finders.iter().all(|finder| finder.find(raw, 0).is_some())
    }

    /// None if the text cannot hold a match.
    #[inline]
    fn suited_to(&self, raw: &[u8]) -> Option<Suited<'_>> {
        match &self.on_ascii {
            OnAscii::Simpler(engine) if raw.is_ascii() => Some(Suited { engine, cache: 1 }),
            OnAscii::NoMatch if raw.is_ascii() => None,
            _ => Some(Suited { engine: &self.engine, cache: 0 }),
        }
    }

    /// The matches in `text`. None starts before `from`.
    #[inline]
    pub(crate) fn matches<'a>(&'a self, text: &'a str, from: usize) -> Matches<'a> {
        Matches { matcher: self, suited: self.suited_to(text.as_bytes()), text, from, last_end: None }
    }
}

/// The matches in a text, in order. An empty match right after another is not one.
pub(crate) struct Matches<'a> {
    matcher: &'a Matcher,
    suited: Option<Suited<'a>>,
    text: &'a str,
    from: usize,
    last_end: Option<usize>,
}

impl Matches<'_> {
    #[inline]
    pub(crate) fn next(&mut self, scratch: &mut Scratch) -> Result<Option<Range<usize>>, Error> {
        let text = self.text;
        while self.from <= text.len() {
            let Some(found) = self.find(scratch)? else { break };
            let step =
                if found.is_empty() { text[found.end..].chars().next().map_or(1, char::len_utf8) } else { 0 };
            self.from = found.end + step;
            if self.last_end.replace(found.end) != Some(found.end) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    #[inline]
    fn find(&self, scratch: &mut Scratch) -> Result<Option<Range<usize>>, Error> {
        let Self { matcher, text, from, .. } = *self;
        match (&matcher.finders[..], self.suited) {
            ([Finder::One(literal)], _) if matcher.finder_decides => {
                let (rest, length) = (&text.as_bytes()[from..], literal.needle().len());
                let at = if rest.starts_with(literal.needle()) { Some(0) } else { literal.find(rest) };
                scratch.paced.spend(at.unwrap_or(rest.len()) + length)?;
                Ok(at.map(|at| from + at..from + at + length))
            }
            (_, Some(Suited { engine, cache })) => {
                engine.find(&mut scratch.caches[cache], &mut scratch.paced, text, from)
            }
            (_, None) => Ok(None),
        }
    }
}
