//! Reads the files that wait to be indexed, in path order, so that a directory's blocks lie together.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashMap;

use super::segment::{BLOCK_BYTES, Segment, Writer};
use super::signature::{Signature, SignatureBuilder};
use super::{IndexMemory, Snapshot};
use crate::parallel::{JobOutput, in_order};
use crate::text::{Buffer, Reader, TextError, count_line_ends, line_from};
use crate::view::checked_store::CheckedStore;
use crate::view::scope::FilePermit;
use crate::view::tree::{BlockStart, Blocks, Body, Content, FileState, Marks, Node, Summary};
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

/// Indexes until the index's memory runs out.
pub(super) fn fill(tree: &Snapshot, memory: &IndexMemory, stop: &Cancel) -> Result<Filled, Error> {
    let totals = tree.root.totals();
    let room = memory.limit().saturating_sub(totals.tree_bytes);
    // Text is used only where a watch vouches for it.
    let for_text = if tree.root.is_watched() { KEPT_TEXT.min(room / 8) } else { 0 };
    let text_room = AtomicUsize::new(for_text.saturating_sub(totals.text_bytes));
    let has_room_for = |blocks: u32| {
        let (bytes, text) = (blocks as usize * BLOCK_BYTES, for_text - text_room.load(Ordering::Relaxed));
        memory.admit(bytes, room - for_text, totals.tree_bytes + text + bytes)
    };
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
                } else if !has_room_for(writer.next_block() + 1) {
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
        store: CheckedStore::for_index(&tree.config, &stop),
        buffer: Buffer::default(),
        signature: SignatureBuilder::new(),
        text_room: &text_room,
    };
    in_order(&stop, &|| 0, unread.into_iter().map(Ok), worker, Worker::file, &mut take)?;
    Ok(Filled { segments: writer.finish(), states })
}

fn find_unread(node: &Node, unread: &mut Vec<(FilePermit, Arc<FileState>)>) {
    for (entry, kept) in node.entries.iter().filter(|(_, kept)| has_unread(&kept.summary)) {
        match &kept.body {
            Body::Dir(child) => find_unread(child, unread),
            Body::File(file) => unread.extend(entry.file_permit().map(|permit| (permit, file.clone()))),
            Body::Nothing => {}
        }
    }
}

fn has_unread(summary: &Summary) -> bool {
    summary.marks.has_any(Marks::UNREAD)
}

impl Filled {
    /// A file that changed in the meantime has another state by now, and so goes on waiting.
    pub(super) fn install(&self, tree: &mut Snapshot) {
        tree.segments = self.segments.clone();
        Node::replace_files(&mut tree.root, &has_unread, &|old| {
            Some(self.states.get(&Arc::as_ptr(old).addr())?.1.clone())
        });
    }
}

struct Worker<'a> {
    store: CheckedStore,
    buffer: Buffer,
    signature: SignatureBuilder,
    /// The bytes of text that may still be kept.
    text_room: &'a AtomicUsize,
}

impl Worker<'_> {
    fn file(
        &mut self,
        (permit, old): (FilePermit, Arc<FileState>),
        out: &mut JobOutput<'_, '_, Output>,
    ) -> Result<(), Error> {
        out.checkpoint()?;
        let is_settled = old.stamp.is_settled();
        // The check for a private key is never waived here, so the index holds nothing of one.
        let content = match self.store.open(&permit, Some(&old.stamp)) {
            Ok(file) if *file.stamp() != old.stamp => return Ok(()),
            Ok(file) => match Reader::whole(&file, &mut self.buffer, None) {
                Ok(reader) => sign_blocks(reader, &mut self.signature, old.stamp.size, self.text_room, out)?
                    .map_or(Content::Unindexed, Content::Text),
                Err(TextError::Binary) => Content::Binary,
                Err(_) => Content::Unindexed,
            },
            Err(_) => Content::Unindexed,
        };
        let new = FileState { is_settled, content, ..*old };
        out.push(Output::File(old, new), 0)
    }
}

/// None if the file cannot be read to its end.
fn sign_blocks(
    mut reader: Reader<'_>,
    signature: &mut SignatureBuilder,
    size: u64,
    text_room: &AtomicUsize,
    out: &mut JobOutput<'_, '_, Output>,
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
            signature.add(piece);
            here = BlockStart {
                offset: here.offset + piece.len() as u64,
                line: here.line + count_line_ends(piece),
            };
            in_block += piece.len() as u64;
            let is_full =
                in_block >= BLOCK_TEXT.end || (in_block >= BLOCK_TEXT.start && signature.is_crowded());
            // A short tail is not worth a signature of its own.
            if is_full && (text_offset.is_none() || size.saturating_sub(here.offset) > in_block / 4) {
                out.push(Output::Block(signature.take(), std::mem::take(&mut in_block)), BLOCK_BYTES)?;
            }
        }
    };
    if in_block > 0 {
        out.push(Output::Block(signature.take(), in_block), BLOCK_BYTES)?;
    }
    // A virtual file has text and no size, and its stamp says nothing.
    let is_real = size > 0 || starts.is_empty();
    let starts = if starts.len() > 1 && text_offset.is_some() { starts.into() } else { Box::default() };
    Ok((is_whole && is_real).then_some(Blocks { range: 0..0, starts, is_utf8, text: text.map(Into::into) }))
}
