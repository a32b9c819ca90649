//! New numbers for the blocks that some files still use: in path order, and with no gaps.
//!
//! This is how signatures move between memory and a saved index without any file being read again.

use std::ops::Range;
use std::sync::Arc;

use super::Snapshot;
use super::segment::{RowReader, Segment, end_of};
use super::signature::BITS;
use crate::view::tree::{Content, FileState, Node};

const UNUSED: u32 = u32::MAX;

pub(super) struct Layout {
    /// The new numbers, which start at a multiple of 64.
    blocks: Range<u32>,
    /// By old number.
    new_numbers: Vec<u32>,
    /// The old numbers, in their new order.
    runs: Vec<Range<u32>>,
}

impl Layout {
    /// For the files in the directories that `takes` picks, numbered from `first` on.
    pub(super) fn of(tree: &Snapshot, first: u32, takes: impl Fn(&Node) -> bool) -> Self {
        let new_numbers = vec![UNUSED; end_of(&tree.segments) as usize];
        let mut layout = Self { blocks: first..first, new_numbers, runs: Vec::new() };
        tree.root.for_each_file(&mut |dir, _, file| {
            if let (Content::Text(blocks), true) = (&file.content, takes(dir)) {
                layout.add(blocks.range.clone());
            }
        });
        layout
    }

    /// A small file's block may have been added for a neighbour already.
    fn add(&mut self, old: Range<u32>) {
        if old.is_empty() || old.clone().any(|block| self.new_numbers[block as usize] != UNUSED) {
            return;
        }
        for block in old.clone() {
            self.new_numbers[block as usize] = self.blocks.end;
            self.blocks.end += 1;
        }
        match self.runs.last_mut() {
            Some(last) if last.end == old.start => last.end = old.end,
            _ => self.runs.push(old),
        }
    }

    /// Where a file's blocks now lie, if they are among these.
    pub(super) fn moved(&self, old: &Range<u32>) -> Option<Range<u32>> {
        let new = self.new_numbers.get(old.start as usize..old.end as usize)?;
        let Some(&first) = new.first() else { return Some(0..0) };
        let are_together = first != UNUSED && new.iter().zip(first..).all(|(&new, wanted)| new == wanted);
        are_together.then(|| first..first + new.len() as u32)
    }

    /// Of a row, in words.
    pub(super) fn width(&self) -> usize {
        self.blocks.len().div_ceil(64)
    }

    /// The number of the block after the last word.
    pub(super) fn end(&self) -> u32 {
        self.blocks.end.next_multiple_of(64)
    }

    pub(super) fn rows<'a>(&'a self, segments: &'a [Arc<Segment>]) -> Rows<'a> {
        let segments = segments.iter().map(|segment| segment.reader()).collect();
        Rows { runs: &self.runs, segments, old: Vec::new(), new: vec![0; self.width()] }
    }

    /// The blocks as a segment in memory. None if a row is damaged.
    pub(super) fn segment(&self, segments: &[Arc<Segment>]) -> Option<Segment> {
        let (mut from, mut rows) = (self.rows(segments), Vec::with_capacity(BITS * self.width()));
        for bit in (0..BITS as u16).take_while(|_| !self.runs.is_empty()) {
            rows.extend(from.row(bit)?);
        }
        Some(Segment::in_memory(self.blocks.start..self.end(), rows.into()))
    }
}

/// Puts `segments` in place of the tree's, and gives each file the numbers that `layouts` have for it.
pub(super) fn install(tree: &mut Snapshot, layouts: &[&Layout], segments: impl IntoIterator<Item = Segment>) {
    tree.segments = segments.into_iter().filter(|segment| segment.width() > 0).map(Arc::new).collect();
    Node::replace_files(&mut tree.root, &|summary| summary.end_block > 0, &mut |file| {
        let Content::Text(old) = &file.content else { return None };
        let Some(range) = layouts.iter().find_map(|layout| layout.moved(&old.range)) else {
            return Some(FileState::unread(file.stamp, file.may_be_open));
        };
        (range != old.range).then(|| Arc::new(file.with_blocks(|blocks| blocks.range = range)))
    });
}

/// Reads rows with their blocks in a [`Layout`]'s order.
pub(super) struct Rows<'a> {
    runs: &'a [Range<u32>],
    segments: Vec<RowReader<'a>>,
    old: Vec<u64>,
    new: Vec<u64>,
}

impl Rows<'_> {
    /// None if the row is damaged.
    pub(super) fn row(&mut self, bit: u16) -> Option<&[u64]> {
        self.old.clear();
        for segment in &mut self.segments {
            self.old.extend(segment.row(bit)?);
        }
        // The word after the last lets any 64 bits be read at once.
        self.old.push(0);
        self.new.fill(0);
        let mut to = 0;
        for run in self.runs {
            let (mut from, end) = (run.start as usize, run.end as usize);
            while from < end {
                let count = (end - from).min(64 - to % 64);
                let pair = u128::from(self.old[from / 64]) | (u128::from(self.old[from / 64 + 1]) << 64);
                self.new[to / 64] |= ((pair >> (from % 64)) as u64 & (u64::MAX >> (64 - count))) << (to % 64);
                (from, to) = (from + count, to + count);
            }
        }
        Some(&self.new)
    }
}
