//! Directories as the view holds them, whether just read from a store or kept by the index.
//!
//! A [`Node`] is one directory. Beside each entry it has a [`Kept`]: what the index knows of that entry,
//! which is nothing without an index. The index's tree is shared without a lock. A change copies only the
//! nodes on its path, so a query goes on with the tree that it started with.

mod file;
mod skips;
mod summary;

use std::sync::Arc;

pub(super) use file::{BlockStart, Blocks, Content, FileState};
pub(super) use skips::SkipCounts;
use skips::Treatment;
pub(super) use summary::{Marks, Summary, Totals};

use super::scope::{DirEntry, Judged, JudgedDir, Scope};
use super::store::{Stamp, Watch};
use crate::QueryCharge;

/// Names an entry of the index's tree, so that a view can cache its hook's verdict in two bits. 0 names none.
pub(super) type EntryId = u32;
/// Names one state of a directory and all under it. It changes when any name, kind or verdict there does.
pub(super) type SubtreeId = u32;

/// A large directory is summed up in groups of so many entries, so that a walk need not look at each.
const GROUP: usize = 16;

#[derive(Clone)]
pub(super) struct Node {
    pub(super) entries: JudgedDir<Kept>,
    pub(super) origin: Origin,
}

#[derive(Clone)]
#[expect(
    clippy::large_enum_variant,
    reason = "a walk of the index would follow one more pointer for each directory"
)]
pub(super) enum Origin {
    /// Entered but not listed. The index may have an earlier copy.
    Unlisted(Option<Arc<Node>>),
    /// Listed for one query, which is charged for it. What the index kept must be checked by `stat`.
    Listed {
        _charge: Arc<QueryCharge>,
    },
    Indexed(IndexedDir),
}

/// What the index knows of a directory besides its entries.
#[derive(Clone, Default)]
pub(super) struct IndexedDir {
    /// Without one, the node may be out of date.
    pub(super) watch: Option<Watch>,
    /// While the directory has this stamp, it has these very names.
    pub(super) version: Option<Stamp>,
    /// Catching up left it for the next rebuild. It has no watch, and all in it is only an earlier copy.
    pub(super) is_deferred: bool,
    /// Its scope, and those under it, lack an edit to an ignore file that bears on none of their entries.
    pub(super) has_old_ignore_rules: bool,
    pub(super) id: SubtreeId,
    /// A hash of all that `id` stands for.
    pub(super) fingerprint: u64,
    /// Of everything under the directory.
    pub(super) summary: Summary,
    pub(super) totals: Totals,
    groups: Box<[Summary]>,
}

impl Node {
    #[inline]
    pub(super) fn scope(&self) -> &Scope {
        self.entries.scope()
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.entries.items().len()
    }

    #[inline]
    pub(super) fn indexed(&self) -> Option<&IndexedDir> {
        if let Origin::Indexed(indexed) = &self.origin { Some(indexed) } else { None }
    }

    /// Whether the index has it and is told of every change to it.
    #[inline]
    pub(super) fn is_watched(&self) -> bool {
        self.indexed().is_some_and(|indexed| indexed.watch.is_some())
    }

    pub(super) fn is_deferred(&self) -> bool {
        self.indexed().is_some_and(|indexed| indexed.is_deferred)
    }

    pub(super) fn indexed_mut(&mut self) -> Option<&mut IndexedDir> {
        if let Origin::Indexed(indexed) = &mut self.origin { Some(indexed) } else { None }
    }

    pub(super) fn totals(&self) -> Totals {
        self.indexed().map(|indexed| indexed.totals).unwrap_or_default()
    }

    pub(super) fn kept(&self, name: &str) -> Option<&Kept> {
        Some(self.entries.at(self.entries.position(name)?).1)
    }

    /// What was kept of an entry that a later listing has again.
    pub(super) fn kept_of(&self, entry: &DirEntry) -> Option<&Kept> {
        let (earlier, kept) = self.entries.at(self.entries.position(entry.name())?);
        (earlier.kind() == entry.kind() && !entry.has_bad_name()).then_some(kept)
    }

    /// Renews an indexed directory's summary from its entries'.
    pub(super) fn summarize(&mut self) {
        let Origin::Indexed(indexed) = &mut self.origin else { return };
        let items = self.entries.items();
        let summary_of =
            |group: &[(DirEntry, Kept)]| Summary::of(group.iter().map(|(_, kept)| &kept.summary));
        indexed.groups = items.chunks(GROUP).map(summary_of).collect();
        let own = if indexed.watch.is_some() { Summary::default() } else { Summary::UNKNOWN };
        indexed.summary = Summary::of(indexed.groups.iter().chain([&own]));
        indexed.totals = Totals::of_dir(self.entries.scope(), items.len(), indexed.watch.is_some());
        items.iter().for_each(|(_, kept)| indexed.totals.add(kept.totals()));
    }

    /// The first entry from `from` on whose summary does not allow it to be skipped, or else the end.
    #[inline]
    pub(super) fn next_unskipped(&self, mut from: usize, can_skip: impl Fn(&Summary) -> bool) -> usize {
        let groups = self.indexed().map_or(&[][..], |indexed| &indexed.groups);
        while let Some((_, kept)) = self.entries.items().get(from) {
            if from.is_multiple_of(GROUP) && groups.get(from / GROUP).is_some_and(&can_skip) {
                from += GROUP;
            } else if can_skip(&kept.summary) {
                from += 1;
            } else {
                return from;
            }
        }
        self.len()
    }

    /// Visits this directory and each under it, in path order.
    pub(super) fn for_each_dir<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        self.entries
            .items()
            .iter()
            .filter_map(|(_, kept)| kept.dir())
            .for_each(|dir| dir.for_each_dir(visit));
    }

    /// Visits each file under this directory in path order, with the directory that holds it.
    pub(super) fn for_each_file(&self, visit: &mut dyn FnMut(&Self, Judged<'_>, &Arc<FileState>)) {
        for (entry, kept) in self.entries.iter() {
            match &kept.body {
                Body::Dir(child) => child.for_each_file(visit),
                Body::File(file) => visit(self, entry, file),
                Body::Nothing => {}
            }
        }
    }

    /// Gives new states to files, going only through the entries whose summaries `reaches` picks.
    pub(super) fn replace_files(
        node: &mut Arc<Self>,
        reaches: &dyn Fn(&Summary) -> bool,
        replace: &mut dyn FnMut(&Arc<FileState>) -> Option<Arc<FileState>>,
    ) {
        let node = Arc::make_mut(node);
        for (entry, kept) in node.entries.iter_mut().filter(|(_, kept)| reaches(&kept.summary)) {
            match &mut kept.body {
                Body::Dir(child) => Self::replace_files(child, reaches, replace),
                Body::File(file) => *file = replace(file).unwrap_or_else(|| file.clone()),
                Body::Nothing => {}
            }
            kept.summarize(&entry);
        }
        node.summarize();
    }
}

/// What the index keeps of one entry.
#[derive(Clone)]
pub(super) struct Kept {
    pub(super) id: EntryId,
    /// Of the entry and everything under it.
    pub(super) summary: Summary,
    pub(super) body: Body,
}

#[derive(Clone)]
pub(super) enum Body {
    Nothing,
    Dir(Arc<Node>),
    File(Arc<FileState>),
}

impl Kept {
    pub(super) const NOTHING: Self = Self { id: 0, summary: Summary::UNKNOWN, body: Body::Nothing };

    pub(super) fn set_body(&mut self, entry: &DirEntry, body: Body) {
        self.body = body;
        self.summarize(entry);
    }

    pub(super) fn summarize(&mut self, entry: &DirEntry) {
        self.summary = match &self.body {
            _ if entry.is_hidden() => Summary::default(),
            Body::Nothing => Summary::of_unindexed(entry),
            Body::File(file) => Summary::of_file(entry, file),
            Body::Dir(node) => {
                let below = node.indexed().map_or(&Summary::UNKNOWN, |indexed| &indexed.summary);
                Summary::of_dir(entry, node.scope(), below)
            }
        };
        if !entry.is_hidden()
            && let Treatment::Skipped(reason) = Treatment::of(entry, self.file().map(|file| &**file))
        {
            self.summary.set_skipped(reason);
        }
    }

    fn totals(&self) -> Totals {
        let mut totals = match &self.body {
            Body::Nothing => Totals::default(),
            Body::Dir(node) => node.totals(),
            Body::File(file) => Totals::of_file(&self.summary, file),
        };
        totals.skips.add(SkipCounts::of(self.summary.skip));
        totals
    }

    #[inline]
    pub(super) fn dir(&self) -> Option<&Arc<Node>> {
        if let Body::Dir(node) = &self.body { Some(node) } else { None }
    }

    #[inline]
    pub(super) fn file(&self) -> Option<&Arc<FileState>> {
        if let Body::File(file) = &self.body { Some(file) } else { None }
    }
}
