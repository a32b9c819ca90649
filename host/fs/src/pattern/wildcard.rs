//! Matching one name against one brace-free segment.

use super::class::Class;
use super::fold::{Folding, upper};

#[derive(Clone, Debug)]
pub(super) enum Token {
    /// A character or, in git's syntax, a byte.
    Unit(char),
    One,
    Star,
    Class(Class),
}

/// A segment of a pattern, ready for the trie.
#[derive(Clone, Debug)]
pub(super) enum Segment {
    /// `**`: any number of directories.
    Deep,
    /// A name that matches one of these.
    Name(Vec<Vec<Token>>),
}

impl Segment {
    pub(super) fn new(tokens: Vec<Token>) -> Self {
        if tokens.len() > 1 && tokens.iter().all(|token| matches!(token, Token::Star)) {
            Self::Deep
        } else {
            Self::Name(vec![tokens])
        }
    }
}

#[derive(Debug)]
enum Step {
    Text(Box<[u8]>),
    One,
    Star,
    Class(Class),
}

/// Most patterns are a prefix and a suffix around one star, so those are checked first.
#[derive(Debug)]
pub(super) struct Wildcard {
    pub(super) prefix: Box<[u8]>,
    middle: Box<[Step]>,
    pub(super) suffix: Box<[u8]>,
}

impl Wildcard {
    pub(super) fn new(tokens: &[Token], folding: Folding) -> Self {
        let mut steps = Vec::new();
        let alike = |a: &Token, b: &Token| {
            matches!((a, b), (Token::Unit(_), Token::Unit(_)) | (Token::Star, Token::Star))
        };
        for run in tokens.chunk_by(alike) {
            steps.push(match &run[0] {
                Token::Unit(_) => Step::Text(text(run, folding)),
                Token::One => Step::One,
                Token::Star => Step::Star,
                Token::Class(class) => Step::Class(class.clone()),
            });
        }
        let take_text = |steps: &mut Vec<Step>| match steps.pop() {
            Some(Step::Text(text)) => text,
            other => {
                steps.extend(other);
                Box::default()
            }
        };
        let suffix = take_text(&mut steps);
        steps.reverse();
        let prefix = take_text(&mut steps);
        steps.reverse();
        Self { prefix, middle: steps.into(), suffix }
    }

    /// The one name that it matches, if it has no wildcard.
    pub(super) fn literal(&self) -> Option<&[u8]> {
        self.middle.is_empty().then_some(&self.suffix)
    }

    /// The worst cost of trying one name, in the units of [`crate::cancel::PacedCancel`].
    pub(super) fn cost(&self) -> usize {
        32 * self
            .middle
            .iter()
            .map(|step| if let Step::Class(class) = step { class.size() } else { 1 })
            .sum::<usize>()
    }

    /// The runs of text that every name it matches holds.
    pub(super) fn texts(&self) -> impl Iterator<Item = &[u8]> {
        let middle = self
            .middle
            .iter()
            .filter_map(|step| if let Step::Text(text) = step { Some(&**text) } else { None });
        middle.chain([&*self.prefix, &*self.suffix])
    }

    #[inline]
    pub(super) fn matches(&self, name: &[u8], folding: Folding) -> bool {
        let (prefix, suffix) = (&*self.prefix, &*self.suffix);
        // Comparing inline beats a call to `memcmp` on text this short.
        let fits = name.len() >= prefix.len() + suffix.len()
            && suffix.iter().rev().zip(name.iter().rev()).all(|(a, b)| a == b)
            && prefix.iter().zip(name).all(|(a, b)| a == b);
        fits && (matches!(*self.middle, [Step::Star])
            || self.matches_middle(&name[prefix.len()..name.len() - suffix.len()], folding))
    }

    /// Only the latest star is ever retried, so the time is at most pattern times name.
    fn matches_middle(&self, mut name: &[u8], folding: Folding) -> bool {
        let mut steps = &*self.middle;
        let mut retry = None;
        loop {
            let rest = match steps {
                [] if name.is_empty() => return true,
                [] => None,
                [Step::Star] => return true,
                [Step::Star, after @ ..] => {
                    if let [Step::Text(text), ..] = after {
                        let Some(next) = name.iter().position(|&b| b == text[0]) else {
                            return false;
                        };
                        name = &name[next..];
                    }
                    retry = Some((steps, name));
                    Some(name)
                }
                [Step::Text(text), ..] => name
                    .split_at_checked(text.len())
                    .filter(|(start, _)| start.iter().eq(text))
                    .map(|(_, rest)| rest),
                [Step::One, ..] => first_unit(name, folding).map(|(_, rest)| rest),
                [Step::Class(class), ..] => first_unit(name, folding).and_then(|(c, rest)| {
                    let other = match folding {
                        Folding::Caseless => upper(c),
                        Folding::AsciiCaseless => c.to_ascii_uppercase(),
                        Folding::Bytes | Folding::Composed => c,
                    };
                    class.matches([c, other]).then_some(rest)
                }),
            };
            if let Some(rest) = rest {
                (steps, name) = (&steps[1..], rest);
            } else if let Some((star, from)) = retry
                && let Some((_, rest)) = first_unit(from, folding)
            {
                (steps, name) = (star, rest);
            } else {
                return false;
            }
        }
    }
}

fn text(units: &[Token], folding: Folding) -> Box<[u8]> {
    let units = units.iter().filter_map(|token| match token {
        Token::Unit(unit) => Some(*unit),
        _ => None,
    });
    match folding {
        Folding::Bytes => units.map(|unit| unit as u8).collect(),
        Folding::AsciiCaseless => units.map(|unit| (unit as u8).to_ascii_lowercase()).collect(),
        _ => folding.with(&units.collect::<String>(), |folded| folded.as_bytes().into()),
    }
}

fn first_unit(name: &[u8], folding: Folding) -> Option<(char, &[u8])> {
    let (&first, rest) = name.split_first()?;
    if first.is_ascii() || folding.is_bytewise() {
        return Some((first as char, rest));
    }
    let (unit, rest) = name.split_at_checked(first.leading_ones() as usize)?;
    Some((str::from_utf8(unit).ok()?.chars().next()?, rest))
}
