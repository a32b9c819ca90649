//! Gives back the blocks of files that have since changed or gone.
//!
//! Edited files are indexed into new segments at the end, so that is where waste gathers. The
//! newest segments are dropped once a third of them is waste, and their living files read again.
//! So the index stays within half as much again as it needs, at a cost in step with the edits.

use super::Snapshot;
use super::segment::{end_of, saved_blocks};
use crate::view::tree::{Body, FileState, Node};

/// The older segments are judged again once the newer ones are one part in so many of them.
const NEWER_SHARE: u32 = 16;

/// Judging every segment takes a walk of the whole tree, which one edit must not cost.
#[derive(Default)]
pub(super) struct Reclaimer {
    /// The blocks before this one were kept when all were last judged.
    judged: u32,
}

impl Reclaimer {
    /// How many segments are worth keeping.
    pub(super) fn segments_to_keep(&mut self, tree: &Snapshot) -> usize {
        let end = end_of(&tree.segments);
        let is_due = end.checked_sub(self.judged).is_none_or(|newer| newer >= self.judged / NEWER_SHARE);
        // The waste in a saved segment takes no memory, and goes when the index is next saved.
        let floor = saved_blocks(&tree.segments).max(if is_due { 0 } else { self.judged });
        let mut is_live = vec![false; (end - floor) as usize];
        mark_live(&tree.root, floor, &mut is_live);
        let (mut keep, mut live) = (tree.segments.len(), 0);
        let segments = tree.segments.iter().enumerate().rev();
        for (at, segment) in segments.take_while(|(_, segment)| segment.blocks.start >= floor) {
            live += segment.blocks.clone().filter(|block| is_live[(block - floor) as usize]).count() as u32;
            // What is dropped for its own sake does not count against the segments before it.
            if 2 * (end_of(&tree.segments[..keep]) - segment.blocks.start) > 3 * live {
                (keep, live) = (at, 0);
            }
        }
        if is_due {
            self.judged = end_of(&tree.segments[..keep]);
        }
        keep
    }
}

/// `is_live` starts at the block `floor`.
fn mark_live(node: &Node, floor: u32, is_live: &mut [bool]) {
    for (_, kept) in node.entries.items().iter().filter(|(_, kept)| kept.summary.end_block > floor) {
        match &kept.body {
            Body::Dir(child) => mark_live(child, floor, is_live),
            _ => (kept.summary.first_block.max(floor)..kept.summary.end_block)
                .for_each(|block| is_live[(block - floor) as usize] = true),
        }
    }
}

/// Drops the segments after the first `keep`. Their files wait to be indexed again.
pub(super) fn truncate(tree: &mut Snapshot, keep: usize) {
    tree.segments = tree.segments[..keep].into();
    let end = end_of(&tree.segments);
    Node::replace_files(&mut tree.root, &|summary| summary.end_block > end, &mut |file| {
        Some(FileState::unread(file.stamp, file.may_be_open))
    });
}
