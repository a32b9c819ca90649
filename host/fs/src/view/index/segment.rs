//! Signatures stored sideways: one row for each bit, with one column for each block. A query then
//! reads only the rows of its own grams.

use std::ops::Range;
use std::sync::Arc;

use super::saved::{LastPiece, SavedIndex};
use super::signature::{BITS, Signature, WORDS};

/// The width of a full segment as it is written, in words of 64 blocks.
pub(super) const MOST_WORDS: usize = 64;
pub(super) const BLOCK_BYTES: usize = BITS / 8;

pub(super) struct Segment {
    /// Its blocks. Both ends are multiples of 64.
    pub(super) blocks: Range<u32>,
    rows: Rows,
}

enum Rows {
    InMemory(Box<[u64]>),
    /// Only the first segment can be saved.
    Saved(Arc<SavedIndex>),
}

impl Segment {
    pub(super) fn in_memory(blocks: Range<u32>, rows: Box<[u64]>) -> Self {
        Self { blocks, rows: Rows::InMemory(rows) }
    }

    pub(super) fn saved(saved: Arc<SavedIndex>) -> Self {
        Self { blocks: 0..saved.blocks(), rows: Rows::Saved(saved) }
    }

    pub(super) fn width(&self) -> usize {
        self.blocks.len() / 64
    }

    pub(super) fn saved_index(&self) -> Option<&SavedIndex> {
        if let Rows::Saved(saved) = &self.rows { Some(saved) } else { None }
    }

    pub(super) fn reader(&self) -> RowReader<'_> {
        RowReader { segment: self, last: LastPiece::default(), words: Vec::new() }
    }
}

/// One thread's access to a segment's rows.
pub(super) struct RowReader<'a> {
    pub(super) segment: &'a Segment,
    last: LastPiece,
    words: Vec<u64>,
}

impl RowReader<'_> {
    /// None if the row is damaged.
    #[inline]
    pub(super) fn row(&mut self, bit: u16) -> Option<&[u64]> {
        let width = self.segment.width();
        match &self.segment.rows {
            Rows::InMemory(rows) => Some(&rows[usize::from(bit) * width..][..width]),
            Rows::Saved(saved) => {
                let bytes = saved.row(bit, &mut self.last)?.as_chunks().0;
                self.words.clear();
                self.words.extend(bytes.iter().copied().map(u64::from_le_bytes));
                Some(&self.words)
            }
        }
    }
}

/// How many blocks, from the first on, are read from a saved index and so take no memory.
pub(super) fn saved_blocks(segments: &[Arc<Segment>]) -> u32 {
    segments.first().and_then(|first| first.saved_index()).map_or(0, SavedIndex::blocks)
}

/// The number of the block after the last.
pub(super) fn end_of(segments: &[Arc<Segment>]) -> u32 {
    segments.last().map_or(0, |last| last.blocks.end)
}

/// Adds blocks after those of some segments.
pub(super) struct Writer {
    segments: Vec<Arc<Segment>>,
    /// The signatures of the segment being written, still upright.
    pending: Vec<Signature>,
}

impl Writer {
    pub(super) fn new(segments: &[Arc<Segment>]) -> Self {
        Self { segments: segments.into(), pending: Vec::new() }
    }

    pub(super) fn next_block(&self) -> u32 {
        end_of(&self.segments) + self.pending.len() as u32
    }

    pub(super) fn push(&mut self, signature: &Signature) {
        if self.pending.len() == MOST_WORDS * 64 {
            self.seal();
        }
        self.pending.push(*signature);
    }

    /// Lets the last block stand for more text.
    pub(super) fn merge(&mut self, signature: &Signature) {
        self.pending.last_mut().into_iter().flatten().zip(signature).for_each(|(word, more)| *word |= more);
    }

    fn seal(&mut self) {
        let (first, width) = (end_of(&self.segments), self.pending.len().div_ceil(64));
        let mut rows = vec![0; BITS * width];
        // Eight words are one cache line of each signature.
        for words in (0..WORDS).step_by(8) {
            for (column, group) in self.pending.chunks(64).enumerate() {
                for word in words..words + 8 {
                    let square = transpose(std::array::from_fn(|block| {
                        group.get(block).map_or(0, |signature| signature[word])
                    }));
                    (word * 64..).zip(square).for_each(|(bit, blocks)| rows[bit * width + column] = blocks);
                }
            }
        }
        self.pending.clear();
        self.segments.push(Arc::new(Segment::in_memory(first..first + 64 * width as u32, rows.into())));
    }

    pub(super) fn finish(mut self) -> Arc<[Arc<Segment>]> {
        if !self.pending.is_empty() {
            self.seal();
        }
        self.segments.into()
    }
}

/// Flips a square of bits about its diagonal, by swapping ever smaller corners.
fn transpose(mut square: [u64; 64]) -> [u64; 64] {
    fn swap_corners<const HALF: usize>(square: &mut [u64; 64]) {
        let low_halves = u64::MAX / ((1 << HALF) + 1);
        for band in square.chunks_exact_mut(2 * HALF) {
            let (upper, lower) = band.split_at_mut(HALF);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let differing = ((*upper >> HALF) ^ *lower) & low_halves;
                *upper ^= differing << HALF;
                *lower ^= differing;
            }
        }
    }
    swap_corners::<32>(&mut square);
    swap_corners::<16>(&mut square);
    swap_corners::<8>(&mut square);
    swap_corners::<4>(&mut square);
    swap_corners::<2>(&mut square);
    swap_corners::<1>(&mut square);
    square
}
