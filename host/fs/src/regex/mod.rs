//! The one matcher. It decides every match, whatever chose the bytes that it is shown.
//!
//! A pattern is [parsed](parse) once, and three things come from its tree:
//!
//! - The [text that every match must hold](required). The index uses it to rule out blocks of files.
//! - [Finders](finder), which are fast searches for that text. They [rule out lines](lines).
//! - [Engines](engine), which find the matches in what is left. There is one for any text, and often a much
//!   smaller one for [ASCII text](ascii).
//!
//! The automata are regex-automata's. Its searches cannot be interrupted, so a long one is run [a byte at a
//! time](stepwise) instead. A [`Matcher`] is shared by a query's threads, and each has its own [`Scratch`].

mod ascii;
mod engine;
mod finder;
mod interleaved_dfa;
mod lines;
mod parse;
mod required;
mod stepwise;
#[cfg(test)]
mod tests;

use std::ops::Range;

use engine::Engine;
use finder::Finder;
pub(crate) use lines::Candidates;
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
    /// The pattern is one literal, so a hit of its one finder is a match.
    is_literal: bool,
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
    /// The bytes that an engine has searched with no finder to skip any.
    unfiltered_bytes: usize,
    /// The interleaved DFA has given up once, so it is not tried again.
    interleaving_failed: bool,
}

/// The engine for some text, with the index of its cache in a [`Scratch`].
#[derive(Clone, Copy)]
struct ChosenEngine<'a> {
    engine: &'a Engine,
    cache: usize,
}

impl ChosenEngine<'_> {
    #[inline]
    fn find_end(self, scratch: &mut Scratch, text: &str, from: usize) -> Result<Option<usize>, Error> {
        self.engine.find_end(&mut scratch.caches[self.cache], &mut scratch.paced, text, from)
    }
}

impl Matcher {
    pub(crate) fn new(pattern: &str, syntax: Syntax) -> Result<Self, Error> {
        let hir = parse::parse(pattern, syntax)?;
        let ascii = ascii::restrict(&hir);
        let required = RequiredLiterals::of(&hir, ascii.is_none().then_some(RequiredLiterals::NotAscii));
        let finders = finder::choose(&hir, &required);
        let is_literal = matches!((hir.kind(), &finders[..]), (HirKind::Literal(literal), [finder])
            if finder.is_exactly(&literal.0) && !literal.0.contains(&b'\r'));
        let uses_prefilter = syntax.multiline || finders.is_empty();
        let engine = Engine::new(hir, uses_prefilter);
        engine.check_size()?;
        let on_ascii = match ascii.map(|simpler| Engine::new(simpler, uses_prefilter)) {
            Some(simpler) if simpler.hir != engine.hir && simpler.check_size().is_ok() => {
                OnAscii::Simpler(Box::new(simpler))
            }
            Some(_) => OnAscii::Same,
            None => OnAscii::NoMatch,
        };
        Ok(Self { engine, on_ascii, required, finders, is_literal })
    }

    pub(crate) fn required(&self) -> &RequiredLiterals {
        &self.required
    }

    /// Whether a place from [`Candidates`] is the very start of a match.
    #[inline]
    pub(crate) fn is_literal(&self) -> bool {
        self.is_literal
    }

    pub(crate) fn scratch(&self, cancel: &Cancel) -> Scratch {
        Scratch {
            caches: Default::default(),
            paced: PacedCancel::new(cancel),
            unfiltered_bytes: 0,
            interleaving_failed: false,
        }
    }

    /// False only if the raw text cannot hold a match.
    pub(crate) fn may_match(&self, raw: &[u8]) -> bool {
        self.finders.iter().all(|finder| finder.find(raw, 0).is_some())
    }

    /// None if the text cannot hold a match.
    #[inline]
    fn engine_for(&self, raw: &[u8]) -> Option<ChosenEngine<'_>> {
        match &self.on_ascii {
            OnAscii::Simpler(engine) if raw.is_ascii() => Some(ChosenEngine { engine, cache: 1 }),
            OnAscii::NoMatch if raw.is_ascii() => None,
            _ => Some(ChosenEngine { engine: &self.engine, cache: 0 }),
        }
    }

    /// The matches in `text`. None starts before `from`.
    #[inline]
    pub(crate) fn matches<'a>(&'a self, text: &'a str, from: usize) -> Matches<'a> {
        Matches { matcher: self, chosen: self.engine_for(text.as_bytes()), text, from, last_end: None }
    }
}

/// The matches in a text, in order. An empty match right after another is not one.
pub(crate) struct Matches<'a> {
    matcher: &'a Matcher,
    chosen: Option<ChosenEngine<'a>>,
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
        match (&matcher.finders[..], self.chosen) {
            ([Finder::Literal(literal)], _) if matcher.is_literal => {
                let (rest, length) = (&text.as_bytes()[from..], literal.needle().len());
                let at = if rest.starts_with(literal.needle()) { Some(0) } else { literal.find(rest) };
                scratch.paced.spend(at.unwrap_or(rest.len()) + length)?;
                Ok(at.map(|at| from + at..from + at + length))
            }
            (_, Some(ChosenEngine { engine, cache })) => {
                engine.find(&mut scratch.caches[cache], &mut scratch.paced, text, from)
            }
            (_, None) => Ok(None),
        }
    }
}
