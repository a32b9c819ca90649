//! Reads the files that wait to be indexed, in path order, so that a directory's blocks lie together.
//!
//! Documents are slow to extract, so they wait until the plain files are done, and are then read in rounds. Each
//! round's blocks are put to use when it ends, and plain files that were edited meanwhile get their turn.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::replacements::Replacements;
use super::segment::{BLOCK_BYTES, Segment, Writer, saved_blocks};
use super::signature::{Signature, SignatureBuilder};
use super::{Shared, Snapshot, kept_text};
use crate::parallel::{JobOutput, in_order_with_slow_jobs};
use crate::text::{Buffer, ReadAt, Reader, TextError, count_line_ends, line_from};
use crate::view::checked_store::CheckedStore;
use crate::view::document::{DocumentReader, Source, is_costly, is_lasting};
use crate::view::extractors::Extractors;
use crate::view::scope::{DirId, FilePermit};
use crate::view::tree::{BlockStart, Blocks, Body, Content, FileState, Marks, Node, Summary};
use crate::{Cancel, Error, QueryMemory};

/// Within these sizes, a block ends once its signature is crowded. So varied text gets short blocks,
/// and repetitive text long ones.
const BLOCK_TEXT: Range<u64> = 12 << 10..40 << 10;
/// A block can end at the first line end after each so many bytes.
const PIECE: usize = 2 << 10;
/// Neighbours in one directory share a block up to this size. Each counts extra for the cost of opening it.
const SHARED_TEXT: u64 = 12 << 10;
const OPENING_COST: u64 = 1 << 10;

/// A round of documents lasts this long at least. Unless other work waits, it also goes on until it has so many
/// blocks, since a segment is padded to a multiple of 64 and `reclaim` takes the padding for waste.
const ROUND_TIME: Duration = Duration::from_secs(1);
const ROUND_BLOCKS: u32 = 512;
/// Documents leave one part in so many of the index's room to plain files that are edited later.
const PLAIN_SHARE: usize = 8;
/// A document with more text would keep edited files waiting for too long, so it is left to be scanned.
const DOCUMENT_TEXT: u64 = 512 << 20;

/// Which of the waiting files to read.
#[derive(Clone, Copy)]
pub(super) enum Pass<'a> {
    PlainFiles,
    /// One round. The function says whether other work waits.
    Documents(&'a (dyn Fn() -> bool + Sync)),
}

/// What was learnt, for the tree as it will then be.
pub(super) struct Filled {
    segments: Arc<[Arc<Segment>]>,
    states: Replacements,
    /// Whether documents wait for a round.
    pub(super) left_documents: bool,
}

enum Output {
    /// Comes before a file's blocks, and names its directory.
    Dir(DirId),
    /// With the bytes of text that it stands for.
    Block(Box<Signature>, u64),
    /// Follows the file's blocks.
    File(Arc<FileState>, FileState),
}

/// Indexes until the index's memory runs out.
pub(super) fn fill(tree: &Snapshot, index: &Shared, pass: Pass<'_>) -> Result<Filled, Error> {
    let Shared { memory, stop, files_read, .. } = index;
    let (extractors, is_for_documents) = (&tree.config.extractors, matches!(pass, Pass::Documents(_)));
    let totals = tree.root.totals();
    let room = memory.limit().saturating_sub(totals.tree_bytes);
    let for_text = kept_text::room(tree, memory);
    let text_room = AtomicUsize::new(for_text.saturating_sub(totals.text_bytes));
    let for_blocks = room - for_text - if is_for_documents { room / PLAIN_SHARE } else { 0 };
    let has_room_for = |blocks: u32| {
        let in_memory = blocks - saved_blocks(&tree.segments);
        let (bytes, text) = (in_memory as usize * BLOCK_BYTES, for_text - text_room.load(Ordering::Relaxed));
        memory.admit(bytes, for_blocks, totals.tree_bytes + text + bytes)
    };
    let mut unread = Vec::new();
    find_unread(&tree.root, &mut unread);
    let all_unread = unread.len();
    unread.retain(|(permit, _)| extractors.is_document(permit.path()) == is_for_documents);
    let left_documents = AtomicBool::new(!is_for_documents && unread.len() < all_unread);
    let (started, new_blocks) = (Instant::now(), AtomicU32::new(0));
    let mut states = Replacements::with_capacity(if is_for_documents { 0 } else { unread.len() });
    let jobs = unread.into_iter().take_while(|_| {
        let Pass::Documents(other_work_waits) = pass else { return true };
        let is_over = started.elapsed() >= ROUND_TIME
            && (new_blocks.load(Ordering::Relaxed) >= ROUND_BLOCKS || other_work_waits());
        left_documents.store(is_over, Ordering::Relaxed);
        !is_over
    });
    let mut writer = Writer::new(&tree.segments);
    // The first block of the file in hand, and how full the last block is.
    let (mut first, mut shared, mut last_dir) = (None, SHARED_TEXT, None);
    let mut take = |output| {
        match output {
            // A saved index is read one directory at a time, and its reader must see who shares each block.
            Output::Dir(dir) if last_dir.replace(dir) != Some(dir) => shared = SHARED_TEXT,
            Output::Dir(_) => {}
            Output::Block(signature, size) => {
                let cost = size + OPENING_COST;
                // A document that shared a block would be extracted for its neighbour's words.
                if !is_for_documents && first.is_none() && shared + cost <= SHARED_TEXT {
                    shared += cost;
                    writer.merge(&signature);
                } else if !has_room_for(writer.next_block() + 1) {
                    return Ok(ControlFlow::Break(()));
                } else {
                    shared = cost;
                    writer.push(&signature);
                    new_blocks.fetch_add(1, Ordering::Relaxed);
                }
                first.get_or_insert(writer.next_block() - 1);
            }
            Output::File(old, mut new) => {
                if let (Some(first), Content::Text(blocks)) = (first.take(), &mut new.content) {
                    blocks.range = first..writer.next_block();
                }
                files_read.fetch_add(1, Ordering::Relaxed);
                states.insert(old, new);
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
        extractors: is_for_documents.then_some(extractors),
        stop: &stop,
    };
    in_order_with_slow_jobs(
        &stop,
        &|| 0,
        jobs.map(Ok),
        |_| is_for_documents,
        worker,
        Worker::file,
        &mut take,
    )?;
    Ok(Filled { segments: writer.finish(), states, left_documents: left_documents.into_inner() })
}

fn find_unread(node: &Node, unread: &mut Vec<(FilePermit, Arc<FileState>)>) {
    for (entry, kept) in node.entries.iter().filter(|(_, kept)| has_unread(&kept.summary)) {
        match &kept.body {
            // Its verdicts may be out of date, so its permits are not used.
            Body::Dir(child) if child.is_deferred() => {}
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
    pub(super) fn states(&self) -> impl Iterator<Item = &FileState> {
        self.states.new_states()
    }

    /// A file that changed in the meantime goes on waiting.
    pub(super) fn install(&mut self, tree: &mut Snapshot) {
        tree.segments = self.segments.clone();
        self.states.apply(&mut tree.root, &has_unread);
    }
}

struct Worker<'a> {
    store: CheckedStore,
    buffer: Buffer,
    signature: SignatureBuilder,
    /// The bytes of text that may still be kept.
    text_room: &'a AtomicUsize,
    /// None unless the files are documents.
    extractors: Option<&'a Arc<Extractors>>,
    stop: &'a Cancel,
}

impl Worker<'_> {
    fn file(
        &mut self,
        (permit, old): (FilePermit, Arc<FileState>),
        out: &mut JobOutput<'_, '_, Output>,
    ) -> Result<(), Error> {
        out.checkpoint()?;
        out.push(Output::Dir(permit.dir()), 0)?;
        let is_settled = old.stamp.is_settled();
        // The check for a private key is never waived here, so the index holds nothing of one.
        let content = match self.store.open(&permit, Some(&old.stamp)) {
            Ok(file) if *file.stamp() != old.stamp => return Ok(()),
            Ok(file) => match self.extractors {
                None => self.content(&Source::Stored(file), out)?,
                Some(extractors) => {
                    let memory = &QueryMemory::new(extractors.budget(), self.stop);
                    let reader = DocumentReader { extractors, memory, cancel: self.stop, allows_key: false };
                    match reader.text(&permit, file) {
                        Ok(text) => self.content(&text, out)?,
                        Err(fault) => match fault.extract_error().filter(|_| is_lasting(&fault)) {
                            Some(cause) => Content::NotExtracted(cause.clone().without_detail()),
                            None => Content::Unindexed,
                        },
                    }
                }
            },
            Err(_) => Content::Unindexed,
        };
        // Work that was stopped halfway says nothing of the file.
        self.stop.check()?;
        let new = FileState { is_settled, content, ..*old };
        out.push(Output::File(old, new), 0)
    }

    fn content(&mut self, file: &Source, out: &mut JobOutput<'_, '_, Output>) -> Result<Content, Error> {
        Ok(match Reader::whole(file, &mut self.buffer, None) {
            Ok(reader) => sign_blocks(reader, &mut self.signature, file, self.text_room, out)?,
            Err(TextError::Binary) => Content::Binary,
            Err(_) => Content::Unindexed,
        })
    }
}

/// A file that cannot be read to its end gets no blocks.
fn sign_blocks(
    mut reader: Reader<'_>,
    signature: &mut SignatureBuilder,
    file: &Source,
    text_room: &AtomicUsize,
    out: &mut JobOutput<'_, '_, Output>,
) -> Result<Content, Error> {
    // A place in extracted text is no place in the file.
    let (size, text_offset) = (file.size(), reader.text_offset().filter(|_| !file.is_extracted()));
    let mut here = BlockStart { offset: text_offset.unwrap_or(0), line: 1 };
    let (mut starts, mut in_block, mut is_utf8) = (Vec::new(), 0, true);
    let keeps_text = kept_text::suits(size, text_offset)
        && text_room
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |room| room.checked_sub(size as usize))
            .is_ok();
    let mut text = keeps_text.then(|| Vec::with_capacity(size as usize));
    let cut_short = loop {
        let mut lines = match reader.next() {
            Ok(Some(_)) if file.is_extracted() && here.offset > DOCUMENT_TEXT => {
                break Some(Content::Unindexed);
            }
            Ok(Some(window)) => window.lines(),
            Ok(None) => break None,
            Err(error) => break Some(after_late_fault(&error)),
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
    let is_real = size > 0 || starts.is_empty() || file.is_extracted();
    let starts = if starts.len() > 1 && text_offset.is_some() { starts.into() } else { Box::default() };
    let (extracted_bytes, text) = (file.is_extracted().then_some(here.offset), text.map(Into::into));
    Ok(match cut_short {
        Some(content) => content,
        None if is_real => Content::Text(Blocks { range: 0..0, starts, is_utf8, extracted_bytes, text }),
        None => Content::Unindexed,
    })
}

/// A damaged file is left to be scanned, for the rows before the damage. A bomb must not cost each process its time.
fn after_late_fault(error: &TextError) -> Content {
    let cause = if let TextError::Fault(fault) = error { fault.extract_error() } else { None };
    cause.filter(|cause| is_costly(cause)).cloned().map_or(Content::Unindexed, Content::NotExtracted)
}
