//! What the index knows of one file.

use std::ops::Range;
use std::sync::Arc;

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

    /// Whether it can change with no event in its directory, so that each query must check its stamp.
    #[inline]
    pub(crate) fn can_change_unseen(&self) -> bool {
        self.stamp.is_linked || self.may_be_open
    }

    /// Whether the index has read its start, and so knows that it is no private key.
    pub(crate) fn was_checked(&self) -> bool {
        matches!(self.content, Content::Binary | Content::Text(_))
    }
}

#[derive(Clone)]
pub(in crate::view) enum Content {
    /// Waiting to be indexed.
    Unread,
    /// It cannot or may not be indexed, as a private key may not, so each query opens it.
    Unindexed,
    Binary,
    Text(Blocks),
}

#[derive(Clone)]
pub(in crate::view) struct Blocks {
    /// The file's blocks in the content index. A small file may share its block with neighbours.
    pub(crate) range: Range<u32>,
    /// Where each block starts. Empty if there is one block, or if the file must be decoded.
    pub(crate) starts: Box<[BlockStart]>,
    pub(crate) is_utf8: bool,
    /// The file's bytes, if the index keeps them.
    pub(crate) text: Option<Box<[u8]>>,
}

#[derive(Clone, Copy)]
pub(in crate::view) struct BlockStart {
    pub(crate) offset: u64,
    pub(crate) line: u64,
}
