//! The blocks that a plan does not rule out.

use std::ops::Range;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::plan::Test;
use super::segment::{MOST_WORDS, RowReader, Segment};
use crate::text::Span;
use crate::view::tree::Blocks;

/// Reading a row of a saved index costs as much as so many more words of it would, for the system call.
const WORDS_PER_READ: usize = 250;
/// A further test is expected to spare about this much reading for each block that is left.
const WORDS_PER_BLOCK: usize = 500;

type Words = SmallVec<[u64; MOST_WORDS]>;

/// One set of blocks for each test of the plan.
#[derive(Clone)]
pub(in crate::view) struct Candidates(Arc<[BlockSet]>);

/// Each word of bits comes with how many before it are not 0, so a range of any length is judged at once.
struct BlockSet(Vec<(u64, u32)>);

impl BlockSet {
    fn passing(test: &Test, segments: &[Arc<Segment>]) -> Self {
        let mut words = Vec::with_capacity(segments.iter().map(|segment| segment.width()).sum());
        let mut before = 0;
        for segment in segments {
            let mut live: Words = smallvec![u64::MAX; segment.width()];
            narrow(&mut live, test, &mut segment.reader());
            for &word in &live {
                words.push((word, before));
                before += u32::from(word != 0);
            }
        }
        Self(words)
    }

    #[inline]
    fn has_any(&self, first: u32, last: u32) -> bool {
        let [(head, before_head), (tail, before_tail)] =
            [first, last].map(|block| self.0[block as usize / 64]);
        let (from_first, to_last) = (u64::MAX << (first % 64), u64::MAX >> (63 - last % 64));
        if first / 64 == last / 64 {
            return head & from_first & to_last != 0;
        }
        (head & from_first) | (tail & to_last) != 0 || before_tail > before_head + u32::from(head != 0)
    }
}

/// Clears blocks of `live` that fail the test. To leave one costs only time, so a damaged row clears none.
fn narrow(live: &mut [u64], test: &Test, rows: &mut RowReader<'_>) {
    match test {
        Test::Bit(bit) => {
            live.iter_mut().zip(rows.row(*bit).unwrap_or_default()).for_each(|(live, row)| *live &= row);
        }
        // Several rows between checks let their cache misses overlap.
        Test::All(tests) => {
            for some in tests.chunks(4) {
                some.iter().for_each(|test| narrow(live, test, rows));
                if live.iter().fold(0, |any, word| any | word) == 0 {
                    break;
                }
            }
        }
        Test::Any(arms) if rows.segment.saved_index().is_some() && !is_worth_reading(arms.len(), live) => {}
        Test::Any(arms) => {
            let mut passed: Words = smallvec![0; live.len()];
            let mut trial = passed.clone();
            for arm in arms {
                trial.copy_from_slice(live);
                narrow(&mut trial, arm, rows);
                passed.iter_mut().zip(&trial).for_each(|(passed, trial)| *passed |= trial);
            }
            live.copy_from_slice(&passed);
        }
    }
}

/// Whether so many rows of a saved index are likely to cost less than the blocks that they would rule out.
fn is_worth_reading(rows: usize, live: &[u64]) -> bool {
    let blocks: usize = live.iter().map(|word| word.count_ones() as usize).sum();
    rows * (live.len() + WORDS_PER_READ) < blocks * WORDS_PER_BLOCK
}

impl Candidates {
    pub(super) fn new(plan: &[Test], segments: &[Arc<Segment>]) -> Self {
        Self(plan.iter().map(|test| BlockSet::passing(test, segments)).collect())
    }

    /// Whether a file or a tree with these blocks may hold a match.
    #[inline]
    pub(crate) fn any_in(&self, blocks: Range<u32>) -> bool {
        !blocks.is_empty() && self.0.iter().all(|set| set.has_any(blocks.start, blocks.end - 1))
    }

    /// The parts of a file to search for matches within a line, from `from_line` on. Each takes in
    /// enough neighbouring blocks for the lines of context.
    pub(crate) fn spans(
        &self,
        blocks: &Blocks,
        size: u64,
        from_line: u64,
        (before, after): (usize, usize),
    ) -> Vec<Span> {
        let starts = &blocks.starts;
        let mut spans: Vec<Span> = Vec::new();
        for (at, _) in blocks.range.clone().enumerate().filter(|(_, block)| self.any_in(*block..block + 1)) {
            let next_line = starts.get(at + 1).map_or(u64::MAX, |next| next.line);
            if next_line <= from_line {
                continue;
            }
            let first = starts[..=at]
                .iter()
                .rfind(|start| start.line + before as u64 <= starts[at].line)
                .unwrap_or(&starts[0]);
            let end =
                starts[at + 1..].iter().find(|start| start.line >= next_line.saturating_add(after as u64));
            let end = end.map_or(size, |end| end.offset);
            match spans.last_mut() {
                Some(last) if last.bytes.end >= first.offset => last.bytes.end = end,
                _ => spans.push(Span { bytes: first.offset..end, first_line: first.line }),
            }
        }
        spans
    }
}
