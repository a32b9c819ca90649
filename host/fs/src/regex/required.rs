//! Works out the text that every match of a pattern must hold.
//!
//! For example, `struct\s+(file|inode)_ops` needs `struct`, and also `file_ops` or `inode_ops`. The result is
//! a condition on a file's raw bytes, so that the index and the finders can test it without decoding
//! anything. A literal is therefore split wherever the raw bytes can differ from the text.

use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{Hir, HirKind};
use smallvec::SmallVec;

/// Planning makes hundreds of these, nearly all short.
pub(crate) type Piece = SmallVec<[u8; 16]>;
/// The strings, one of which stands at some place in a match.
pub(crate) type Choice = Vec<Piece>;

const MOST_CHOICES: usize = 16;

/// A condition on a file's raw bytes. It may hold where the pattern does not match, never the reverse.
#[derive(Debug)]
pub(crate) enum RequiredLiterals {
    /// One string of each choice, end to end, within a line.
    Run(Vec<Choice>),
    /// Every one of these; so, if there are none, nothing at all.
    All(Vec<RequiredLiterals>),
    Any(Vec<RequiredLiterals>),
    /// Some byte that is not ASCII.
    NotAscii,
}

impl RequiredLiterals {
    /// The condition for `hir`, together with `known`, which the caller has worked out.
    pub(super) fn of(hir: &Hir, known: Option<Self>) -> Self {
        let mut collector = Collector { parts: Vec::from_iter(known), run: Vec::new() };
        collector.add(hir);
        collector.end_run();
        Self::All(collector.parts)
    }

    /// The conditions that must all hold.
    pub(crate) fn parts(&self) -> &[Self] {
        match self {
            Self::All(parts) => parts,
            _ => std::slice::from_ref(self),
        }
    }
}

/// Each of `heads` followed by each of `tails`.
pub(crate) fn cross(heads: &[Piece], tails: &[Piece]) -> Choice {
    let mut all = Vec::with_capacity(heads.len() * tails.len());
    for head in heads {
        all.extend(tails.iter().map(|tail| {
            let mut both = Piece::from_slice(head);
            both.extend_from_slice(tail);
            both
        }));
    }
    all
}

/// The raw bytes differ from the text here: a line end may be `\r\n`, and U+FFFD any bad byte.
const DECODED: [char; 2] = ['\n', char::REPLACEMENT_CHARACTER];

struct Collector {
    parts: Vec<RequiredLiterals>,
    run: Vec<Choice>,
}

impl Collector {
    fn end_run(&mut self) {
        if !self.run.is_empty() {
            self.parts.push(RequiredLiterals::Run(std::mem::take(&mut self.run)));
        }
    }

    fn add(&mut self, hir: &Hir) {
        match hir.kind() {
            HirKind::Empty | HirKind::Look(_) => {}
            HirKind::Concat(subs) => subs.iter().for_each(|sub| self.add(sub)),
            HirKind::Literal(literal) => {
                for (index, piece) in String::from_utf8_lossy(&literal.0).split(DECODED).enumerate() {
                    if index > 0 {
                        self.end_run();
                    }
                    self.run.extend((!piece.is_empty()).then(|| vec![piece.as_bytes().into()]));
                }
            }
            _ if let Some(choice) = few_strings(hir) => self.run.push(choice),
            HirKind::Alternation(arms) => {
                self.end_run();
                self.parts.push(RequiredLiterals::Any(
                    arms.iter().map(|arm| RequiredLiterals::of(arm, None)).collect(),
                ));
            }
            HirKind::Repetition(repeat) if repeat.min > 0 => match few_strings(&repeat.sub) {
                // The first repeats join what comes before, and the last ones what follows.
                Some(choice) => {
                    let repeats = vec![choice; repeat.min.min(4) as usize];
                    self.run.extend(repeats.clone());
                    if repeat.max != Some(repeats.len() as u32) {
                        self.end_run();
                        self.run.extend(repeats);
                    }
                }
                None => {
                    self.end_run();
                    self.add(&repeat.sub);
                    self.end_run();
                }
            },
            _ => self.end_run(),
        }
    }
}

/// All the strings that `hir` can match, if they are few.
fn few_strings(hir: &Hir) -> Option<Choice> {
    let strings = Extractor::new().limit_class(MOST_CHOICES).limit_total(MOST_CHOICES).extract(hir);
    let strings: Choice =
        strings.is_exact().then_some(strings.literals()?)?.iter().map(|s| s.as_bytes().into()).collect();
    let is_raw = |string: &Piece| !String::from_utf8_lossy(string).contains(DECODED);
    (!strings.is_empty() && strings.iter().all(is_raw)).then_some(strings)
}
