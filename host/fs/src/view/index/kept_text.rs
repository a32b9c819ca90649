//! Which files' text the index keeps in memory.
//!
//! Opening a file costs more than searching it, so the text of the first files in path order is kept: all of a
//! small tree, and the part of a large one where first pages are found. Indexing keeps it as it reads. A saved
//! index has no text, so a tree that starts from one reads those files again here.

use super::replacements::Replacements;
use super::{IndexMemory, Shared, Snapshot};
use crate::Error;
use crate::text::{Buffer, Reader};
use crate::view::checked_store::CheckedStore;
use crate::view::scope::FilePermit;
use crate::view::tree::{Content, FileState};

const KEPT_TEXT: usize = 16 << 20;
/// In a tree of this many files, a query seldom finds its files among those that could be kept.
const LARGE_TREE: usize = 10_000;
const KEPT_OF_LARGE_TREE: usize = 4 << 20;
const KEPT_FILE: u64 = 256 << 10;

/// The bytes of text that the tree may keep in all.
pub(super) fn room(tree: &Snapshot, memory: &IndexMemory) -> usize {
    let totals = tree.root.totals();
    let most = if totals.files < LARGE_TREE { KEPT_TEXT } else { KEPT_OF_LARGE_TREE };
    // Text is used only where a watch vouches for it.
    if tree.root.is_watched() { most.min(memory.limit().saturating_sub(totals.tree_bytes) / 8) } else { 0 }
}

/// Whether a file's text may be kept, given where that starts in the file if it needs no decoding.
pub(super) fn suits(size: u64, text_offset: Option<u64>) -> bool {
    text_offset == Some(0) && (1..=KEPT_FILE).contains(&size)
}

/// Reads the text of files whose signatures came from a saved index.
pub(super) fn restore(index: &Shared) -> Result<(), Error> {
    let Some(tree) = index.edit(|_| {}).filter(|tree| !tree.needs_rebuild()) else { return Ok(()) };
    let (mut left, mut wanted) = (room(&tree, &index.memory) as u64, Vec::new());
    tree.root.for_each_file(&mut |_, entry, file| {
        let size = file.stamp.size;
        if matches!(&file.content, Content::Text(blocks) if blocks.extracted_bytes.is_none())
            && suits(size, Some(0))
            && size <= left
        {
            left -= size;
            wanted.extend(entry.file_permit().map(|permit| (permit, file.clone())));
        }
    });
    let (mut store, mut buffer) = (CheckedStore::for_index(&tree.config, &index.stop), Buffer::default());
    drop(tree);
    let mut states = Replacements::with_capacity(wanted.len());
    for (permit, file) in wanted {
        index.stop.check()?;
        if let Some(text) = read(&mut store, &mut buffer, &permit, &file) {
            let with_text = file.with_blocks(|blocks| blocks.text = Some(text));
            states.insert(file, with_text);
        }
    }
    index.edit(|tree| states.apply(&mut tree.root, &|summary| summary.end_block > 0));
    Ok(())
}

fn read(
    store: &mut CheckedStore,
    buffer: &mut Buffer,
    permit: &FilePermit,
    known: &FileState,
) -> Option<Box<[u8]>> {
    let file = store.open(permit, Some(&known.stamp)).ok().filter(|file| *file.stamp() == known.stamp)?;
    let reader = Reader::whole(&file, buffer, None).ok()?;
    suits(known.stamp.size, reader.text_offset()).then_some(())?;
    reader.all().ok().filter(|text| text.len() as u64 == known.stamp.size).map(Into::into)
}
