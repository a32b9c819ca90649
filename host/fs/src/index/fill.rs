//! Reads the files that wait to be indexed, in path order, so that a directory's blocks lie together.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashMap;

use super::Snapshot;
use super::segment::{BLOCK_BYTES, Segment, Writer};
use super::signature::{Signature, Sketch};
use crate::door::{Door, Key};
use crate::parallel::{Outlet, in_order};
use crate::text::{Reader, TextError, count_line_ends, line_from};
use crate::tree::{BlockStart, Blocks, Body, Content, FileState, Item, Marks, Node};
use crate::{Cancel, Error};

/// Within these sizes, a block ends once its signature is crowded. So varied text gets short blocks,
/// and repetitive text long ones.
const BLOCK_TEXT: Range<u64> = 12 << 10..40 << 10;
/// A block can end at the first line end after each so many bytes.
const PIECE: usize = 2 << 10;
/// Neighbouring files share a block up to this size. Each counts extra for the cost of opening it.
const SHARED_TEXT: u64 = 12 << 10;
const OPENING_COST: u64 = 1 << 10;

/// Opening a file costs more than searching it, so the text of the first files in path order is
/// kept: all of a small tree, and the part of a large one where first pages are found.
const KEPT_TEXT: usize = 16 << 20;
const KEPT_FILE: u64 = 256 << 10;

/// What was learnt, for the tree as it will then be.
pub(super) struct Filled {
    segments: Arc<[Arc<Segment>]>,
    /// By the address of the state that each replaces, which is held so that it stays unique.
    states: HashMap<usize, (Arc<FileState>, Arc<FileState>)>,
}

enum Output {
    /// With the bytes of text that it stands for.
    Block(Box<Signature>, u64),
    /// Follows the file's blocks.
    File(Arc<FileState>, FileState),
}

/// Indexes until the segments take `room` bytes.
pub(super) fn fill(tree: &Snapshot, room: usize, stop: &Cancel) -> Result<Filled, Error> {
    let watched = tree.root.warmth().filter(|warmth| warmth.watch.is_some());
    let for_text = watched.map_or(0, |_| KEPT_TEXT.min(room / 8));
    let text_room = AtomicUsize::new(watched.map_or(0, |warmth| for_text.saturating_sub(warmth.kept_text)));
    let room = room - for_text;
    let mut unread = Vec::new();
    find_unread(&tree.root, &mut unread);
    let (mut writer, mut states) = (Writer::new(&tree.segments), HashMap::default());
    // The first block of the file in hand, and how full the last block is.
    let (mut first, mut shared) = (None, SHARED_TEXT);
    let mut take = |output| {
        match output {
            Output::Block(signature, size) => {
                let cost = size + OPENING_COST;
                if first.is_none() && shared + cost <= SHARED_TEXT {
                    shared += cost;
                    writer.merge(&signature);
                } else if (writer.next_block() as usize + 1) * BLOCK_BYTES > room {
                    return Ok(ControlFlow::Break(()));
                } else {
                    shared = cost;
                    writer.push(&signature);
                }
                first.get_or_insert(writer.next_block() - 1);
            }
            Output::File(old, mut new) => {
                if let (Some(first), Content::Text(blocks)) = (first.take(), &mut new.content) {
                    blocks.range = first..writer.next_block();
                }
                states.insert(Arc::as_ptr(&old).addr(), (old, Arc::new(new)));
            }
        }
        Ok(ControlFlow::Continue(()))
    };
    let stop = stop.child();
    let worker = || Worker {
        door: Door::new(&tree.outside, &stop),
        buffer: Vec::new(),
        sketch: Sketch::new(),
        text_room: &text_room,
    };
    in_order(&stop, unread.into_iter().map(Ok), worker, Worker::file, &mut take)?;
    Ok(Filled { segments: writer.finish(), states })
}

fn find_unread(node: &Node, unread: &mut Vec<(Key, Arc<FileState>)>) {
    for item in node.items.iter().filter(|item| is_waiting(item)) {
        match &item.body {
            Body::Dir(child) => find_unread(child, unread),
            Body::File(file) => unread.extend(node.scope.key(&item.entry).map(|key| (key, file.clone()))),
            Body::Cold => {}
        }
    }
}

fn is_waiting(item: &Item) -> bool {
    item.summary.marks.meets(Marks::UNREAD)
}

impl Filled {
    /// A file that changed in the meantime has another state by now, and so goes on waiting.
    pub(super) fn install(&self, tree: &mut Snapshot) {
        tree.segments = self.segments.clone();
        Node::replace_files(&mut tree.root, &is_waiting, &|old| {
            Some(self.states.get(&Arc::as_ptr(old).addr())?.1.clone())
        });
    }
}

struct Worker<'a> {
    door: Door,
    buffer: Vec<u8>,
    sketch: Sketch,
    /// The bytes of text that may still be kept.
    text_room: &'a AtomicUsize,
}

impl Worker<'_> {
    fn file(
        &mut self,
        (key, old): (Key, Arc<FileState>),
        outlet: &mut Outlet<'_, '_, Output>,
    ) -> Result<(), Error> {
        outlet.checkpoint()?;
        let is_settled = old.stamp.is_settled();
        let content = match self.door.open(&key, Some(&old.stamp)) {
            Ok(file) if file.stamp != old.stamp => return Ok(()),
            Ok(file) => match Reader::whole(&file, &mut self.buffer, None) {
                Ok(reader) => {
                    sketch_blocks(reader, &mut self.sketch, old.stamp.size, self.text_room, outlet)?
                        .map_or(Content::Opaque, Content::Text)
                }
                Err(TextError::Binary) => Content::Binary,
                Err(_) => Content::Opaque,
            },
            Err(_) => Content::Opaque,
        };
        let new = FileState { stamp: old.stamp, is_settled, content };
        outlet.push(Output::File(old, new), 0)
    }
}

/// None if the file cannot be read to its end.
fn sketch_blocks(
    mut reader: Reader<'_>,
    sketch: &mut Sketch,
    size: u64,
    text_room: &AtomicUsize,
    outlet: &mut Outlet<'_, '_, Output>,
) -> Result<Option<Blocks>, Error> {
    let text_offset = reader.text_offset();
    let mut here = BlockStart { offset: text_offset.unwrap_or(0), line: 1 };
    let (mut starts, mut in_block, mut is_utf8) = (Vec::new(), 0, true);
    let keeps_text = text_offset == Some(0)
        && (1..=KEPT_FILE).contains(&size)
        && text_room
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |room| room.checked_sub(size as usize))
            .is_ok();
    let mut text = keeps_text.then(|| Vec::with_capacity(size as usize));
    let is_whole = loop {
        let mut lines = match reader.next() {
            Ok(Some(window)) => window.lines(),
            end => break end.is_ok(),
        };
        text.iter_mut().for_each(|text| text.extend_from_slice(lines));
        is_utf8 &= simdutf8::basic::from_utf8(lines).is_ok();
        while !lines.is_empty() {
            let piece;
            (piece, lines) = lines.split_at(line_from(lines, PIECE.min(lines.len()) - 1).end);
            starts.extend((in_block == 0).then_some(here));
            sketch.add(piece);
            here = BlockStart {
                offset: here.offset + piece.len() as u64,
                line: here.line + count_line_ends(piece),
            };
            in_block += piece.len() as u64;
            let is_full = in_block >= BLOCK_TEXT.end || (in_block >= BLOCK_TEXT.start && sketch.is_crowded());
            // A short tail is not worth a signature of its own.
            if is_full && (text_offset.is_none() || size.saturating_sub(here.offset) > in_block / 4) {
                outlet.push(Output::Block(sketch.take(), std::mem::take(&mut in_block)), BLOCK_BYTES)?;
            }
        }
    };
    if in_block > 0 {
        outlet.push(Output::Block(sketch.take(), in_block), BLOCK_BYTES)?;
    }
    // A virtual file has text and no size, and its stamp says nothing.
    let is_real = size > 0 || starts.is_empty();
    let starts = if starts.len() > 1 && text_offset.is_some() { starts.into() } else { Box::default() };
    Ok((is_whole && is_real).then_some(Blocks { range: 0..0, starts, is_utf8, text: text.map(Into::into) }))
}
