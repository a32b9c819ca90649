//! Directories as queries see them, whether just read from the disk or kept warm by the index.

use std::ops::Range;
use std::sync::Arc;

use crate::Kind;
use crate::door::{Entry, Scope, Stamp};
use crate::limits::LINE_BYTES;
use crate::pattern::Outline;

/// Names an entry, or one state of a whole directory, in views' memories. 0 names nothing.
pub(crate) type Id = u32;

/// The kernel reports changes to a directory for as long as this is held.
pub(crate) type Watch = Arc<dyn Send + Sync>;

#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) scope: Scope,
    /// In byte order, hidden ones included.
    pub(crate) items: Vec<Item>,
    pub(crate) state: State,
}

#[derive(Clone)]
pub(crate) enum State {
    /// Entered but not listed. It may have an earlier copy in the index.
    Unlisted(Option<Arc<Node>>),
    /// Listed for this query. What its items recall from the index must be checked by `stat`.
    Fresh,
    /// Kept by the index.
    Warm(Warmth),
}

#[derive(Clone, Default)]
pub(crate) struct Warmth {
    /// The kernel's watch. Without one, the node may be out of date.
    pub(crate) watch: Option<Watch>,
    /// Changes when a name, kind or verdict anywhere under the directory does.
    pub(crate) id: Id,
    pub(crate) fingerprint: u64,
    /// Of everything under the directory.
    pub(crate) summary: Summary,
    /// Of each [`GROUP`] items in turn, so that a walk need not look at each item of a large directory.
    pub(crate) groups: Box<[Summary]>,
    /// The bytes of text that are kept for the files under the directory.
    pub(crate) kept_text: usize,
}

const GROUP: usize = 16;

impl Node {
    pub(crate) fn warmth(&self) -> Option<&Warmth> {
        match &self.state {
            State::Warm(warmth) => Some(warmth),
            _ => None,
        }
    }

    pub(crate) fn position(&self, name: &str) -> Result<usize, usize> {
        let start = self.items.partition_point(|item| item.entry.name() < name);
        let same = self.items[start..].iter().take_while(|item| item.entry.name() == name);
        same.into_iter().position(|item| !item.entry.has_bad_name()).map(|at| start + at).ok_or(start)
    }

    pub(crate) fn item(&self, name: &str) -> Option<&Item> {
        self.position(name).ok().map(|at| &self.items[at])
    }

    /// Renews a warm directory's summary from its items'.
    pub(crate) fn summarize(&mut self) {
        if let State::Warm(warmth) = &mut self.state {
            warmth.summary = if warmth.watch.is_some() { Summary::default() } else { Summary::UNKNOWN };
            warmth.groups = self.items.chunks(GROUP).map(Summary::of).collect();
            warmth.groups.iter().for_each(|group| warmth.summary.add(group));
            warmth.kept_text = self.items.iter().map(Item::kept_text).sum();
        }
    }

    /// The first item from `from` on that cannot be passed by, or else the end.
    #[inline]
    pub(crate) fn next_of_interest(&self, mut from: usize, passes_by: impl Fn(&Summary) -> bool) -> usize {
        let groups = self.warmth().map_or(&[][..], |warmth| &warmth.groups);
        while let Some(item) = self.items.get(from) {
            if from.is_multiple_of(GROUP) && groups.get(from / GROUP).is_some_and(&passes_by) {
                from += GROUP;
            } else if passes_by(&item.summary) {
                from += 1;
            } else {
                return from;
            }
        }
        self.items.len()
    }

    /// Gives new states to files, going only through the items that `reaches` picks.
    pub(crate) fn replace_files(
        node: &mut Arc<Self>,
        reaches: &dyn Fn(&Item) -> bool,
        replace: &dyn Fn(&Arc<FileState>) -> Option<Arc<FileState>>,
    ) {
        let node = Arc::make_mut(node);
        for item in node.items.iter_mut().filter(|item| reaches(item)) {
            match &mut item.body {
                Body::Dir(child) => Self::replace_files(child, reaches, replace),
                Body::File(file) => *file = replace(file).unwrap_or_else(|| file.clone()),
                Body::Cold => {}
            }
            item.summarize();
        }
        node.summarize();
    }

    /// The item that an entry from a later listing continues.
    pub(crate) fn counterpart(&self, entry: &Entry) -> Option<&Item> {
        self.item(entry.name()).filter(|item| item.entry.kind() == entry.kind() && !entry.has_bad_name())
    }
}

#[derive(Clone)]
pub(crate) struct Item {
    pub(crate) entry: Entry,
    pub(crate) id: Id,
    /// Of the entry and everything under it.
    pub(crate) summary: Summary,
    pub(crate) body: Body,
}

impl From<Entry> for Item {
    fn from(entry: Entry) -> Self {
        Self { entry, id: 0, summary: Summary::UNKNOWN, body: Body::Cold }
    }
}

impl Item {
    pub(crate) fn set_body(&mut self, body: Body) {
        self.body = body;
        self.summarize();
    }

    pub(crate) fn summarize(&mut self) {
        let mut summary = Summary { names: Outline::of(self.entry.name()), ..Summary::default() };
        match &self.body {
            _ if self.entry.is_hidden() => summary = Summary::default(),
            Body::Cold if self.entry.kind() == Kind::Dir => summary = Summary::UNKNOWN,
            Body::Cold => summary.marks = Marks::OPAQUE,
            Body::Dir(node) => {
                summary.add(node.warmth().map_or(&Summary::UNKNOWN, |warmth| &warmth.summary));
                summary.marks.add_if(node.scope.has_probes(), Marks::PROBED);
            }
            Body::File(file) => {
                if let Content::Text(blocks) = &file.content
                    && !blocks.range.is_empty()
                {
                    (summary.first_block, summary.end_block) = (blocks.range.start, blocks.range.end);
                    summary.marks.add_if(!blocks.is_utf8, Marks::NOT_UTF8);
                    summary.marks.add_if(blocks.text.is_some(), Marks::KEPT_TEXT);
                }
                let is_plain = matches!(file.content, Content::Text(_)) && !file.stamp.is_linked;
                // Too large for `multiline`, which must say so whether or not it could match.
                summary.marks.add_if(!is_plain || file.stamp.size > LINE_BYTES.value as u64, Marks::OPAQUE);
                summary.marks.add_if(matches!(file.content, Content::Unread), Marks::UNREAD);
            }
        }
        self.summary = summary;
    }

    fn kept_text(&self) -> usize {
        match &self.body {
            Body::Dir(node) => node.warmth().map_or(0, |warmth| warmth.kept_text),
            Body::File(file) if self.summary.marks.meets(Marks::KEPT_TEXT) => file.stamp.size as usize,
            _ => 0,
        }
    }

    pub(crate) fn dir(&self) -> Option<&Arc<Node>> {
        match &self.body {
            Body::Dir(node) => Some(node),
            _ => None,
        }
    }

    pub(crate) fn file(&self) -> Option<&Arc<FileState>> {
        match &self.body {
            Body::File(file) => Some(file),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub(crate) enum Body {
    /// The index keeps nothing of it.
    Cold,
    Dir(Arc<Node>),
    File(Arc<FileState>),
}

/// What the index knows of a file. It is replaced, never changed.
pub(crate) struct FileState {
    pub(crate) stamp: Stamp,
    /// Whether an equal stamp proves that `content` still holds.
    pub(crate) is_settled: bool,
    pub(crate) content: Content,
}

impl FileState {
    pub(crate) fn unread(stamp: Stamp) -> Arc<Self> {
        Arc::new(Self { stamp, is_settled: true, content: Content::Unread })
    }
}

#[derive(Clone)]
pub(crate) enum Content {
    /// Waiting to be indexed.
    Unread,
    /// It cannot be indexed, so each query scans it.
    Opaque,
    Binary,
    Text(Blocks),
}

#[derive(Clone)]
pub(crate) struct Blocks {
    /// The file's blocks in the content index. A small file may share its block with neighbours.
    pub(crate) range: Range<u32>,
    /// Where each block starts. Empty if there is one block, or if the file must be decoded.
    pub(crate) starts: Box<[BlockStart]>,
    pub(crate) is_utf8: bool,
    /// The file's bytes, if the index keeps them.
    pub(crate) text: Option<Box<[u8]>>,
}

#[derive(Clone, Copy)]
pub(crate) struct BlockStart {
    pub(crate) offset: u64,
    pub(crate) line: u64,
}

/// Enough of a tree to tell that a query can pass it by.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Summary {
    pub(crate) names: Outline,
    /// A range that holds all its blocks; empty if it has none.
    pub(crate) first_block: u32,
    pub(crate) end_block: u32,
    pub(crate) marks: Marks,
}

impl Default for Summary {
    fn default() -> Self {
        Self { names: Outline::default(), first_block: u32::MAX, end_block: 0, marks: Marks::NONE }
    }
}

impl Summary {
    pub(crate) const UNKNOWN: Self =
        Self { names: Outline::ANY, first_block: u32::MAX, end_block: 0, marks: Marks::OPAQUE };

    fn of(items: &[Item]) -> Self {
        let mut all = Self::default();
        items.iter().for_each(|item| all.add(&item.summary));
        all
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.names.add(other.names);
        self.first_block = self.first_block.min(other.first_block);
        self.end_block = self.end_block.max(other.end_block);
        self.marks.0 |= other.marks.0;
    }
}

/// Kinds of entry in a tree that its blocks do not speak for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Marks(u8);

impl Marks {
    const NONE: Self = Self(0);
    /// An entry that is not indexed text: it must be searched, entered or reported as skipped.
    pub(crate) const OPAQUE: Self = Self(1);
    /// A file that is not valid UTF-8.
    pub(crate) const NOT_UTF8: Self = Self(2);
    /// A file that waits to be indexed.
    pub(crate) const UNREAD: Self = Self(4);
    /// A directory whose configuration is checked before each query.
    pub(crate) const PROBED: Self = Self(8);
    /// A file whose text is kept.
    const KEPT_TEXT: Self = Self(16);

    pub(crate) fn add_if(&mut self, condition: bool, other: Self) {
        self.0 |= if condition { other.0 } else { 0 };
    }

    pub(crate) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}
