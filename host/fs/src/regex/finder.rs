//! Chooses and runs fast searches for something that a matching line must hold.
//!
//! A finder works on raw bytes, and its hit only makes a line a candidate. Most look for one of a few
//! literals, with SIMD. [`ByteRun`] serves patterns that have no literal. A finder that hits on most lines
//! costs more than it saves, so each is scored by a rough guess at how rare its hits are in source code, and
//! only the rarest run.

use aho_corasick::packed;
use memchr::memmem;
use regex_automata::util::prefilter::Prefilter;
use regex_automata::{MatchKind, Span};
use regex_syntax::hir::{Class, Hir, HirKind};

use super::required::{Choice, Piece, RequiredLiterals, cross};

/// The most strings that the SIMD search for several takes.
const MOST_STRINGS: usize = 64;
const MOST_FINDERS: usize = 3;

pub(super) enum Finder {
    Literal(Box<memmem::Finder<'static>>),
    /// The SIMD search that `Prefilter` would choose, without the automaton that it would also build.
    Packed(packed::Searcher),
    Prefilter(Prefilter),
    ByteRun(Box<ByteRun>),
}

impl Finder {
    /// Where a hit at or after `from` starts. It lies within one line.
    #[inline]
    pub(super) fn find(&self, raw: &[u8], from: usize) -> Option<usize> {
        match self {
            Self::Literal(finder) => finder.find(&raw[from..]).map(|at| from + at),
            Self::Packed(finder) => finder.find_in(raw, (from..raw.len()).into()).map(|hit| hit.start()),
            Self::Prefilter(finder) => finder.find(raw, Span::from(from..raw.len())).map(|hit| hit.start),
            Self::ByteRun(run) => run.find(raw, from),
        }
    }

    pub(super) fn is_exactly(&self, text: &[u8]) -> bool {
        matches!(self, Self::Literal(finder) if finder.needle() == text)
    }
}

/// The finders worth running, likely rarest first.
pub(super) fn choose(hir: &Hir, required: &RequiredLiterals) -> Vec<Finder> {
    let mut sets: Vec<Choice> =
        required.parts().iter().filter_map(|part| best_strings(part, MOST_STRINGS)).collect();
    sets.sort_by_key(|strings| -rarity(strings));
    sets.dedup();
    let best = sets.first().map_or(0, |strings| rarity(strings));
    let run = ByteRun::best(hir).filter(|_| best < RARE);
    // A common string would only slow a better finder down.
    let least = match hir.kind() {
        _ if run.is_some() => RARE,
        HirKind::Literal(_) => best.min(RARE),
        _ => best.clamp(USEFUL, RARE),
    };
    let by_strings =
        sets.iter().filter(|strings| rarity(strings) >= least).filter_map(|strings| match &strings[..] {
            [one] => Some(Finder::Literal(Box::new(memmem::Finder::new(one).into_owned()))),
            _ if strings.iter().all(|string| string.len() > 1)
                && let Some(searcher) = packed::Searcher::new(strings) =>
            {
                Some(Finder::Packed(searcher))
            }
            _ => Prefilter::new(MatchKind::LeftmostFirst, strings).map(Finder::Prefilter),
        });
    by_strings.take(MOST_FINDERS).chain(run.map(|run| Finder::ByteRun(Box::new(run)))).collect()
}

const USEFUL: i32 = 6;
const RARE: i32 = 12;

/// A guess, in bits, at how seldom one of the strings occurs in source text.
fn rarity(strings: &[Piece]) -> i32 {
    let bits = |byte: &u8| match byte {
        b' ' | b'\t' => 2,
        b'a'..=b'z' | b'_' | b'0' | 0x80.. => 4,
        b'A'..=b'Z' | b'1'..=b'9' | b'(' | b')' | b',' | b';' | b'*' => 5,
        _ => 6,
    };
    let commonest = strings.iter().map(|string| string.iter().take(12).map(bits).sum()).min();
    commonest.map_or(0, |bits: i32| bits - strings.len().ilog2() as i32)
}

/// At most `most` strings, one of which every match holds.
fn best_strings(required: &RequiredLiterals, most: usize) -> Option<Choice> {
    match required {
        RequiredLiterals::All(parts) => {
            parts.iter().filter_map(|part| best_strings(part, most)).max_by_key(|set| rarity(set))
        }
        RequiredLiterals::Any(arms) => {
            let each = arms.iter().map(|arm| best_strings(arm, most / arms.len()));
            Some(each.collect::<Option<Vec<_>>>()?.concat())
        }
        RequiredLiterals::NotAscii => None,
        RequiredLiterals::Run(choices) => {
            let longest_from = |start: usize| {
                let mut strings = vec![Piece::new()];
                for choice in choices[start..].iter().take(12) {
                    if strings.len() * choice.len() > most.min(16).max(choice.len().min(most)) {
                        break;
                    }
                    strings = cross(&strings, choice);
                }
                strings
            };
            let sets = (0..choices.len().min(64)).map(longest_from);
            sets.filter(|set| set.iter().all(|string| !string.is_empty())).max_by_key(|set| rarity(set))
        }
    }
}

/// Finds so many bytes in a row from a small set, as in `[0-9a-f]{40}`.
///
/// It tests the last byte of a possible run first. One byte outside the set rules out every run that would
/// hold it, so most of the text is never looked at. It costs a table of 256 bytes, and is used only where the
/// pattern has no rare literal. With it, `\b[0-9a-f]{40}\b` searches the Linux tree 2.2 times as fast.
pub(super) struct ByteRun {
    members: [bool; 256],
    length: usize,
}

impl ByteRun {
    fn best(hir: &Hir) -> Option<Self> {
        let parts = match hir.kind() {
            HirKind::Concat(parts) => &parts[..],
            _ => &[],
        };
        let runs = parts.iter().take(64).chain([hir]).map(|part| {
            let mut members = [false; 256];
            Self { length: fewest_characters(part, &mut members), members }
        });
        runs.filter(|run| run.length >= 4 && run.rarity() >= 8.0).max_by_key(|run| run.rarity() as u32)
    }

    /// A guess, in bits, at how seldom it occurs in source text.
    fn rarity(&self) -> f32 {
        let share = |byte: u8| match byte {
            b'\n' => 1.0,
            b' ' | b'\t' => 0.12,
            b'_' => 0.04,
            b'a'..=b'z' => 0.015,
            b'A'..=b'Z' | b'0'..=b'9' => 0.008,
            0x80.. => 0.0,
            _ => 0.002,
        };
        let share: f32 = (0..=255).filter(|&byte| self.members[usize::from(byte)]).map(share).sum();
        -share.max(0.01).log2() * self.length as f32
    }

    fn find(&self, raw: &[u8], from: usize) -> Option<usize> {
        // The bytes in `start..known` are members.
        let (mut start, mut known) = (from, from);
        loop {
            let end = start + self.length;
            match raw.get(known..end)?.iter().rposition(|&byte| !self.members[usize::from(byte)]) {
                Some(outsider) => (start, known) = (known + outsider + 1, end),
                None => return Some(start),
            }
        }
    }
}

/// The fewest characters in a match, each of which is at least one raw byte. This also marks in `members`
/// every byte that a match can hold.
fn fewest_characters(hir: &Hir, members: &mut [bool; 256]) -> usize {
    let mut mark = |first: u32, last: u32| {
        members[first.min(0x80) as usize..if last < 0x80 { last as usize + 1 } else { 256 }].fill(true);
    };
    match hir.kind() {
        HirKind::Literal(literal) => {
            let text = String::from_utf8_lossy(&literal.0);
            text.chars().for_each(|c| mark(c.into(), c.into()));
            text.chars().count()
        }
        HirKind::Class(class) => {
            match class {
                Class::Unicode(set) => {
                    set.iter().for_each(|range| mark(range.start().into(), range.end().into()))
                }
                Class::Bytes(set) => {
                    set.iter().for_each(|range| mark(range.start().into(), range.end().into()))
                }
            }
            1
        }
        HirKind::Repetition(repeat) => {
            fewest_characters(&repeat.sub, members).saturating_mul(repeat.min as usize)
        }
        HirKind::Alternation(arms) => {
            arms.iter().map(|arm| fewest_characters(arm, members)).min().unwrap_or(0)
        }
        kind => kind.subs().iter().map(|sub| fewest_characters(sub, members)).fold(0, usize::saturating_add),
    }
}
