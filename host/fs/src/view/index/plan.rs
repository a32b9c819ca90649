//! From the text that a pattern needs to the bits that a block must have.

use smallvec::SmallVec;

use super::signature::{NOT_ASCII, exact_bit, folded_bit};
use crate::regex::{Choice, Piece, RequiredLiterals, cross};

/// More conditions than these rule out next to nothing further.
const MOST_CONDITIONS: usize = 40;
const MOST_SPELLINGS: usize = 64;

/// The order puts the cheap tests first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Test {
    Bit(u16),
    /// If there are none, every block passes.
    All(Vec<Test>),
    Any(Vec<Test>),
}

const PASS: Test = Test::All(Vec::new());

impl Test {
    fn all(tests: impl IntoIterator<Item = Self>) -> Self {
        let mut flat = SmallVec::<[Self; 1]>::new();
        for test in tests {
            if let Self::All(inner) = test { flat.extend(inner) } else { flat.push(test) }
        }
        let mut tests = match flat.into_inner() {
            Ok([only]) => return only,
            Err(several) => distinct(several.into_vec()),
        };
        tests.sort_by_key(|test| if let Self::Any(arms) = test { arms.len() } else { 0 });
        tests.truncate(MOST_CONDITIONS);
        <[Self; 1]>::try_from(tests).map_or_else(Self::All, |[only]| only)
    }

    fn any(tests: impl IntoIterator<Item = Self>) -> Self {
        let tests = distinct(tests.into_iter().collect());
        if tests.contains(&PASS) {
            PASS
        } else {
            <[Self; 1]>::try_from(tests).map_or_else(Self::Any, |[only]| only)
        }
    }
}

fn distinct<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}

/// Tests that each must pass on some block of a matching file. Within a line there is one, which
/// the line's own block passes.
pub(super) fn plan(required: &RequiredLiterals, multiline: bool) -> Vec<Test> {
    let parts = if multiline { required.parts() } else { std::slice::from_ref(required) };
    parts
        .iter()
        .take(MOST_CONDITIONS)
        .map(|part| test(part, multiline))
        .filter(|test| *test != PASS)
        .collect()
}

fn test(required: &RequiredLiterals, multiline: bool) -> Test {
    match required {
        // The parts may lie in different blocks, so only one of them can be asked of a block.
        RequiredLiterals::All(parts) if multiline => {
            let strength = |test: &Test| if let Test::All(all) = test { all.len() } else { 1 };
            parts.iter().map(|part| test(part, multiline)).max_by_key(strength).unwrap_or(PASS)
        }
        RequiredLiterals::All(parts) => Test::all(parts.iter().map(|part| test(part, multiline))),
        RequiredLiterals::Any(arms) => Test::any(arms.iter().map(|arm| test(arm, multiline))),
        RequiredLiterals::NotAscii => Test::Bit(NOT_ASCII),
        RequiredLiterals::Run(choices) => {
            Test::all((0..choices.len().min(MOST_CONDITIONS)).flat_map(|at| grams_from(&choices[at..])))
        }
    }
}

/// Tests for the 3-grams and the 4-grams that start within the first choice.
fn grams_from(choices: &[Choice]) -> [Test; 2] {
    let mut sequels = vec![Piece::new()];
    for choice in choices[1..].iter().take(8) {
        let mut longer = cross(&sequels, choice);
        longer.iter_mut().for_each(|sequel| sequel.truncate(3));
        longer = distinct(longer);
        if longer.len() * choices[0].len() > MOST_SPELLINGS {
            break;
        }
        sequels = longer;
        if sequels.iter().all(|sequel| sequel.len() == 3) {
            break;
        }
    }
    [grams(&choices[0], &sequels, folded_bit), grams(&choices[0], &sequels, exact_bit)]
}

fn grams<const N: usize>(heads: &Choice, sequels: &Choice, bit: fn([u8; N]) -> u16) -> Test {
    let texts = cross(heads, sequels);
    Test::any(heads.iter().zip(texts.chunks(sequels.len())).flat_map(|(head, texts)| {
        texts.iter().map(move |text| {
            let bits = text.array_windows().take(head.len().min(256)).map(|&gram| bit(gram));
            Test::all(bits.filter(|&bit| bit != NOT_ASCII).map(Test::Bit))
        })
    }))
}
