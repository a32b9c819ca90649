//! What the index knows of a whole subtree, in a few words.
//!
//! A [`Summary`] lets a walk skip a subtree that holds nothing that it wants and nothing that it would have
//! to report. [`Totals`] count a subtree for the index's own budget and status, and count its skips.

use super::{Content, FileState, SkipCounts};
use crate::pattern::NameFilter;
use crate::view::scope::{DirEntry, Scope};
use crate::{Kind, SkipReason};

/// Roughly what an entry of the tree takes, and what a byte of configuration does once parsed.
const ENTRY_BYTES: usize = 256;
const CONFIG_BYTES: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(in crate::view) struct Summary {
    pub(crate) names: NameFilter,
    /// A range that holds all its blocks; empty if it has none.
    pub(crate) first_block: u32,
    pub(crate) end_block: u32,
    pub(crate) marks: Marks,
    /// Of the entry itself: why a grep of everything is sure to skip it.
    pub(crate) skip: Option<SkipReason>,
}

impl Default for Summary {
    fn default() -> Self {
        Self {
            names: NameFilter::default(),
            first_block: u32::MAX,
            end_block: 0,
            marks: Marks::NONE,
            skip: None,
        }
    }
}

impl Summary {
    /// Of a subtree that may hold anything.
    pub(crate) const UNKNOWN: Self = Self {
        names: NameFilter::ANY,
        first_block: u32::MAX,
        end_block: 0,
        marks: Marks(Marks::MUST_VISIT.0 | Marks::FROM_STORE.0),
        skip: None,
    };

    pub(super) fn of<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        parts.into_iter().fold(Self::default(), |mut all, part| {
            all.names.add(part.names);
            all.first_block = all.first_block.min(part.first_block);
            all.end_block = all.end_block.max(part.end_block);
            all.marks.0 |= part.marks.0;
            all
        })
    }

    fn of_name(entry: &DirEntry) -> Self {
        Self { names: NameFilter::of(entry.name()), ..Self::default() }
    }

    pub(super) fn of_unindexed(entry: &DirEntry) -> Self {
        if entry.kind() == Kind::Dir {
            Self::UNKNOWN
        } else {
            Self { marks: Marks::MUST_VISIT, ..Self::of_name(entry) }
        }
    }

    pub(super) fn of_dir(entry: &DirEntry, scope: &Scope, below: &Self) -> Self {
        let mut summary = Self::of([&Self::of_name(entry), below]);
        summary.marks.add_if(!scope.config().probes.is_empty(), Marks::PROBED);
        summary
    }

    pub(super) fn of_file(entry: &DirEntry, file: &FileState) -> Self {
        Self { names: NameFilter::of(entry.name()), ..Self::of_content(file) }
    }

    /// Of a file under any name.
    #[inline]
    pub(crate) fn of_content(file: &FileState) -> Self {
        let mut summary = Self { names: NameFilter::ANY, ..Self::default() };
        if let Content::Text(blocks) = &file.content
            && !blocks.range.is_empty()
        {
            (summary.first_block, summary.end_block) = (blocks.range.start, blocks.range.end);
            summary.marks.add_if(!blocks.is_utf8, Marks::NOT_UTF8);
            summary.marks.add_if(blocks.text.is_some(), Marks::KEPT_TEXT);
        }
        let is_plain = matches!(file.content, Content::Text(_)) && !file.can_change_unseen();
        // A file that is too large for `multiline` must be reported whether or not it could match.
        summary.marks.add_if(!is_plain || file.is_too_large_for_multiline(), Marks::MUST_VISIT);
        summary.marks.add_if(matches!(file.content, Content::Unread), Marks::UNREAD);
        summary
    }

    /// For an entry whose skip is counted in [`Totals`], or that is left out in silence.
    pub(super) fn set_skipped(&mut self, reason: Option<SkipReason>) {
        self.marks.0 &= !Marks::UNCOUNTED.0;
        self.skip = reason;
    }
}

/// Kinds of entry in a subtree that its blocks do not speak for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::view) struct Marks(u8);

impl Marks {
    const NONE: Self = Self(0);
    /// An entry that is not indexed text: it must be searched, entered or reported as skipped.
    pub(crate) const MUST_VISIT: Self = Self(1 | Self::UNCOUNTED.0);
    /// Such an entry, unless it is among the skips that [`Totals`] count.
    pub(crate) const UNCOUNTED: Self = Self(64);
    /// A file that is not valid UTF-8.
    pub(crate) const NOT_UTF8: Self = Self(2);
    /// A file that waits to be indexed.
    pub(crate) const UNREAD: Self = Self(4);
    /// A directory whose configuration is checked before each query.
    pub(crate) const PROBED: Self = Self(8);
    /// A file whose text is kept.
    const KEPT_TEXT: Self = Self(16);
    /// A directory that queries read from its store.
    pub(crate) const FROM_STORE: Self = Self(32);

    pub(crate) fn add_if(&mut self, condition: bool, other: Self) {
        self.0 |= if condition { other.0 } else { 0 };
    }

    /// The same marks, as they bear on a walk that takes the counted skips from [`Totals`].
    #[inline]
    pub(crate) fn without_counted(self) -> Self {
        if self.has_any(Self::UNCOUNTED) { self } else { Self(self.0 & !Self::MUST_VISIT.0) }
    }

    #[inline]
    pub(crate) fn has_any(self, of: Self) -> bool {
        self.0 & of.0 != 0
    }
}

#[derive(Clone, Copy, Default)]
pub(in crate::view) struct Totals {
    pub(crate) dirs: usize,
    pub(crate) watched_dirs: usize,
    pub(crate) entries: usize,
    pub(crate) files: usize,
    pub(crate) unread_files: usize,
    /// What the tree takes, apart from signatures and text.
    pub(crate) tree_bytes: usize,
    pub(crate) text_bytes: usize,
    /// Of ignore files, as their limit counts them.
    pub(crate) ignore_bytes: usize,
    pub(crate) skips: SkipCounts,
}

impl Totals {
    /// What so many entries take of the index's memory.
    pub(crate) fn bytes_for(entries: usize) -> usize {
        entries * ENTRY_BYTES
    }

    /// Of a directory by itself.
    pub(crate) fn of_dir(scope: &Scope, entries: usize, is_watched: bool) -> Self {
        let weight = scope.config().weight;
        let tree_bytes = Self::bytes_for(entries + 2)
            + 2 * scope.path().len()
            + (weight.policy + weight.ignore) * CONFIG_BYTES;
        Self {
            dirs: 1,
            watched_dirs: is_watched.into(),
            entries,
            tree_bytes,
            ignore_bytes: weight.ignore,
            ..Self::default()
        }
    }

    /// The summary spares most files a look at their state, which is seldom in the processor's cache.
    pub(super) fn of_file(summary: &Summary, file: &FileState) -> Self {
        let text_bytes = if summary.marks.has_any(Marks::KEPT_TEXT) { file.stamp.size as usize } else { 0 };
        Self {
            files: 1,
            unread_files: summary.marks.has_any(Marks::UNREAD).into(),
            text_bytes,
            ..Self::default()
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.dirs += other.dirs;
        self.watched_dirs += other.watched_dirs;
        self.entries += other.entries;
        self.files += other.files;
        self.unread_files += other.unread_files;
        self.tree_bytes += other.tree_bytes;
        self.text_bytes += other.text_bytes;
        self.ignore_bytes += other.ignore_bytes;
        self.skips.add(other.skips);
    }
}
