//! The indexer's dealings with the saved index: starting from it, replacing it, and giving it up.
//!
//! Once a large index is saved, its signatures are dropped from memory and read from the file, whose pages all
//! processes share. A small one stays in memory, where its rows cost no system call.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::layout::{self, Layout};
use super::saved::{self, Location, SavedIndex};
use super::segment::{BLOCK_BYTES, Segment};
use super::{Shared, Snapshot, kept_text, reclaim};
use crate::view::root_config::RootConfig;
use crate::view::tree::{Content, FileState};
use crate::{Error, MemoryBudget};

/// The most bytes of signatures that stay in memory although they are saved.
const MOST_IN_MEMORY: usize = 8 << 20;
/// The index is saved again once one file in so many has been indexed anew.
const CHANGED_SHARE: usize = 100;
/// Extracting a document costs as much as reading so many plain files.
const DOCUMENT_WEIGHT: usize = 100;
/// Saves are at least this far apart, and take at most one part in so many of the time.
const SAVE_GAP: Duration = Duration::from_secs(2);
const SAVE_SHARE: u32 = 50;

pub(super) struct Saver {
    index: Arc<Shared>,
    /// Whether the cache is known to have an index of this workspace.
    is_saved: bool,
    /// Files indexed since then.
    unsaved_files: usize,
    next_save: Instant,
    has_warned: bool,
}

impl Saver {
    pub(super) fn new(index: Arc<Shared>) -> Self {
        Self { index, is_saved: false, unsaved_files: 0, next_save: Instant::now(), has_warned: false }
    }

    fn location(&self, config: &RootConfig) -> Option<Location> {
        Location::of(self.index.cache.as_ref()?, config)
    }

    pub(super) fn open(&self, config: &RootConfig) -> Option<Arc<SavedIndex>> {
        self.location(config)?.open()
    }

    /// Completes a tree that was just built from `saved`.
    pub(super) fn adopt(&mut self, saved: &SavedIndex) -> Result<(), Error> {
        self.is_saved = true;
        let Some(tree) = self.index.edit(|_| {}) else { return Ok(()) };
        let all = Layout::of(&tree, 0, |_| true);
        let in_memory = self.stays_in_memory(&all).then(|| all.segment(&tree.segments)).flatten();
        drop(tree);
        if saved.is_damaged() {
            self.discard_damaged();
            return Ok(());
        }
        if let Some(segment) = in_memory {
            self.index.edit(|tree| layout::install(tree, &[&all], [segment]));
        }
        kept_text::restore(&self.index)
    }

    fn stays_in_memory(&self, layout: &Layout) -> bool {
        layout.width() * 64 * BLOCK_BYTES <= MOST_IN_MEMORY.min(self.index.memory.limit() / 4)
    }

    /// Has every file indexed again, and the result saved.
    pub(super) fn discard_damaged(&mut self) {
        tracing::warn!("the saved index is damaged, and will be made again");
        self.index.edit(|tree| reclaim::truncate(tree, 0));
        (self.is_saved, self.next_save) = (false, Instant::now());
    }

    pub(super) fn note_indexed<'a>(&mut self, files: impl Iterator<Item = &'a FileState>) {
        let weight = |file: &FileState| match &file.content {
            Content::Text(blocks) if blocks.extracted_bytes.is_some() => DOCUMENT_WEIGHT,
            _ => 1,
        };
        self.unsaved_files += files.filter(|file| saved::is_worth_saving(file)).map(weight).sum::<usize>();
    }

    /// When the index should be saved, if enough has changed for that.
    pub(super) fn due_at(&self) -> Option<Instant> {
        self.index.cache.as_ref()?;
        let files = self.index.state.lock().tree.as_ref()?.root.totals().files;
        let enough = if self.is_saved { files / CHANGED_SHARE } else { 0 };
        (self.unsaved_files > enough).then_some(self.next_save)
    }

    /// A failure only costs time, and is logged once.
    pub(super) fn save_or_warn(&mut self) {
        if let Err(error) = self.save()
            && error.kind() != io::ErrorKind::Unsupported
            && self.index.stop.check().is_ok()
            && !std::mem::replace(&mut self.has_warned, true)
        {
            tracing::warn!("the index is not saved: {error}");
        }
    }

    /// Gives the size of the file.
    pub(super) fn save(&mut self) -> io::Result<u64> {
        let started = Instant::now();
        // A cache that cannot be written is tried again only after as much change as would renew a saved index.
        (self.is_saved, self.unsaved_files) = (true, 0);
        let tree =
            self.index.edit(|_| {}).ok_or_else(|| io::Error::other("the root does not fit in the index"))?;
        let location = self.location(&tree.config).ok_or_else(|| {
            let cause = "it needs a directory to serve, and a cache that is not that directory";
            io::Error::new(io::ErrorKind::Unsupported, cause)
        })?;
        let on_disk = Layout::of(&tree, 0, |dir| tree.is_on_disk(dir));
        let saved = saved::save(&tree, &on_disk, &location, &self.index.stop);
        self.next_save = Instant::now() + SAVE_GAP.max(SAVE_SHARE * started.elapsed());
        let saved =
            saved.map_err(|cause| io::Error::other(format!("{}: {cause}", location.path().display())))?;
        let bytes = saved.file_bytes();
        if !self.stays_in_memory(&on_disk) || tree.saved().is_some() {
            self.switch_to(saved, tree, &on_disk);
        }
        Ok(bytes)
    }

    fn switch_to(&self, saved: Arc<SavedIndex>, tree: Snapshot, on_disk: &Layout) {
        let rest = Layout::of(&tree, on_disk.end(), |dir| !tree.is_on_disk(dir));
        let Some(in_memory) = rest.segment(&tree.segments) else { return };
        // Freeing the old segments takes a while, so that is not done under the lock.
        let replaced = tree.segments.clone();
        drop(tree);
        self.index.edit(|tree| layout::install(tree, &[on_disk, &rest], [Segment::saved(saved), in_memory]));
        drop(replaced);
        MemoryBudget::release_freed_memory();
    }
}
