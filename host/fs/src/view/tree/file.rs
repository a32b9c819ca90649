//! What the index knows of one file.

use std::ops::Range;
use std::sync::Arc;

use crate::ExtractError;
use crate::limits::LINE_BYTES;
use crate::view::store::Stamp;

/// It is replaced, never changed.
#[derive(Clone)]
pub(in crate::view) struct FileState {
    pub(crate) stamp: Stamp,
    /// Whether an equal stamp proves that `content` still holds.
    pub(crate) is_settled: bool,
    /// A writer may still hold it open, and asynchronous writes raise no event.
    pub(crate) may_be_open: bool,
    pub(crate) content: Content,
}

impl FileState {
    pub(crate) fn unread(stamp: Stamp, may_be_open: bool) -> Arc<Self> {
        Arc::new(Self { stamp, is_settled: true, may_be_open, content: Content::Unread })
    }

    /// The same state, with a change to its blocks if it has any.
    pub(crate) fn with_blocks(&self, change: impl FnOnce(&mut Blocks)) -> Self {
        let mut changed = self.clone();
        if let Content::Text(blocks) = &mut changed.content {
            change(blocks);
        }
        changed
    }

    /// Whether it can change with no event in its directory, so that each query must check its stamp.
    #[inline]
    pub(crate) fn can_change_unseen(&self) -> bool {
        self.stamp.is_linked || self.may_be_open
    }

    /// Whether its text is too long to be searched across lines.
    #[inline]
    pub(crate) fn is_too_large_for_multiline(&self) -> bool {
        let extracted = if let Content::Text(blocks) = &self.content { blocks.extracted_bytes } else { None };
        extracted.unwrap_or(self.stamp.size) > LINE_BYTES.value as u64
    }

    /// Whether the index has read its start, and so knows that it is no private key.
    pub(crate) fn was_checked(&self) -> bool {
        matches!(self.content, Content::Binary | Content::NotExtracted(_) | Content::Text(_))
    }
}

#[derive(Clone)]
pub(in crate::view) enum Content {
    /// Waiting to be indexed.
    Unread,
    /// It cannot or may not be indexed, as a private key may not, so each query opens it.
    Unindexed,
    Binary,
    /// A document that gives no text at all, for a cause that lasts as long as the file does.
    NotExtracted(ExtractError),
    Text(Blocks),
}

#[derive(Clone)]
pub(in crate::view) struct Blocks {
    /// The file's blocks in the content index. A small file may share its block with neighbours.
    pub(crate) range: Range<u32>,
    /// Where each block starts. Empty if there is one block, or if the file must be decoded or extracted.
    pub(crate) starts: Box<[BlockStart]>,
    pub(crate) is_utf8: bool,
    /// For a document: the length of the text that its extractor gave, which the blocks stand for.
    pub(crate) extracted_bytes: Option<u64>,
    /// The file's bytes, if the index keeps them.
    pub(crate) text: Option<Box<[u8]>>,
}

#[derive(Clone, Copy)]
pub(in crate::view) struct BlockStart {
    pub(crate) offset: u64,
    pub(crate) line: u64,
}
