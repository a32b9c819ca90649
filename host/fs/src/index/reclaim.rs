//! Gives back the blocks of files that have since changed or gone.
//!
//! Edited files are indexed into new segments at the end, so that is where waste gathers. The
//! newest segments are dropped once a third of them is waste, and their living files read again.
//! So the index stays within half as much again as it needs, at a cost in step with the edits.

use super::Snapshot;
use super::segment::end_of;
use crate::tree::{Body, FileState, Node};

/// How many segments are worth keeping.
pub(super) fn segments_to_keep(tree: &Snapshot) -> usize {
    let mut is_live = vec![false; end_of(&tree.segments) as usize];
    mark_live(&tree.root, &mut is_live);
    let (mut keep, mut live) = (tree.segments.len(), 0);
    for (at, segment) in tree.segments.iter().enumerate().rev() {
        let (first, end) = (segment.blocks.start as usize, segment.blocks.end as usize);
        live += is_live[first..end].iter().filter(|&&is_live| is_live).count();
        // What is dropped for its own sake does not count against the segments before it.
        let judged_end =
            tree.segments.get(keep).map_or(is_live.len(), |dropped| dropped.blocks.start as usize);
        if 2 * (judged_end - first) > 3 * live {
            (keep, live) = (at, 0);
        }
    }
    keep
}

fn mark_live(node: &Node, is_live: &mut [bool]) {
    for item in &node.items {
        match &item.body {
            Body::Dir(child) => mark_live(child, is_live),
            _ => (item.summary.first_block..item.summary.end_block)
                .for_each(|block| is_live[block as usize] = true),
        }
    }
}

/// Drops the segments after the first `keep`. Their files wait to be indexed again.
pub(super) fn truncate(tree: &mut Snapshot, keep: usize) {
    tree.segments = tree.segments[..keep].into();
    let end = end_of(&tree.segments);
    Node::replace_files(&mut tree.root, &|item| item.summary.end_block > end, &|file| {
        Some(FileState::unread(file.stamp))
    });
}
