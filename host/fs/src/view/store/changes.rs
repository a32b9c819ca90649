//! How stores tell an index what it must look at again.
//!
//! An index owns one [`ChangeFeed`], and passes it to each directory that it watches. Stores add to the
//! feed as things change, and the index empties it before each query.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use compact_str::CompactString;
use parking_lot::Mutex;

use crate::path;

/// A feed that is this far behind is declared lost, which bounds its memory.
const MOST_REPORTS: usize = 1 << 16;

/// A store reports changes to a directory for as long as this is held.
pub(in crate::view) type Watch = Arc<dyn Send + Sync>;

/// What must be looked at again, as a tree of names.
#[derive(Default)]
pub(in crate::view) struct Changes {
    /// The entry itself was made, removed, replaced or written.
    pub(crate) is_touched: bool,
    /// Whether a writer may still hold the file open. None if no change said either way.
    pub(crate) may_be_open: Option<bool>,
    /// It is a directory whose configuration may have changed, though no entry of it was touched.
    pub(crate) is_reconfigured: bool,
    /// It is a directory that must be listed again, as for a name that is not UTF-8.
    pub(crate) must_relist: bool,
    /// At the top only: the inode numbers of files that were written under no name.
    pub(crate) written_inodes: Vec<u64>,
    pub(crate) below: BTreeMap<CompactString, Changes>,
}

impl Changes {
    pub(crate) fn is_empty(&self) -> bool {
        !self.is_touched && !self.reaches_inside() && self.written_inodes.is_empty()
    }

    pub(crate) fn reaches_inside(&self) -> bool {
        self.is_reconfigured || self.must_relist || !self.below.is_empty()
    }

    pub(crate) fn at(&mut self, path: &str) -> &mut Self {
        path::names(path).fold(self, |changes, name| changes.below.entry(name.into()).or_default())
    }

    /// Notes a change to the entry `name` of this directory, and returns that entry's own changes.
    pub(crate) fn touch(&mut self, name: &str) -> &mut Self {
        let entry = self.below.entry(name.into()).or_default();
        entry.is_touched = true;
        entry
    }

    /// The entries of this directory that were touched.
    pub(crate) fn touched(&self) -> impl Iterator<Item = (&str, &Self)> {
        self.below.iter().filter(|(_, entry)| entry.is_touched).map(|(name, entry)| (name.as_str(), entry))
    }

    /// Adds changes that came later.
    pub(crate) fn merge(&mut self, later: &Self) {
        self.is_touched |= later.is_touched;
        self.may_be_open = later.may_be_open.or(self.may_be_open);
        self.is_reconfigured |= later.is_reconfigured;
        self.must_relist |= later.must_relist;
        self.written_inodes.extend(&later.written_inodes);
        later.below.iter().for_each(|(name, below)| self.below.entry(name.clone()).or_default().merge(below));
    }
}

/// The changes that one index has yet to see.
pub(in crate::view) struct ChangeFeed {
    /// With the number of reports in them.
    pending: Mutex<(Changes, usize)>,
    has_news: AtomicBool,
    /// How many more directories the kernel may be asked to watch for this feed.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub(crate) watches_left: AtomicUsize,
    /// False if it may have none at all, so that the kernel need not be asked.
    pub(crate) takes_watches: bool,
    /// Set once a directory has gone unwatched for lack of watches.
    pub(crate) lacks_watches: AtomicBool,
}

impl ChangeFeed {
    pub(crate) fn new(most_watches: usize) -> Arc<Self> {
        let (pending, has_news, lacks_watches) = Default::default();
        Arc::new(Self {
            pending,
            has_news,
            watches_left: most_watches.into(),
            takes_watches: most_watches > 0,
            lacks_watches,
        })
    }

    pub(crate) fn report(&self, add: impl FnOnce(&mut Changes)) {
        let (changes, reports) = &mut *self.pending.lock();
        *reports = reports.saturating_add(1);
        if *reports <= MOST_REPORTS {
            add(changes);
        }
        self.has_news.store(true, Ordering::Relaxed);
    }

    /// Says that some changes cannot be known.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub(crate) fn report_loss(&self) {
        self.pending.lock().1 = usize::MAX;
        self.has_news.store(true, Ordering::Relaxed);
    }

    pub(crate) fn has_news(&self) -> bool {
        self.has_news.load(Ordering::Relaxed)
    }

    /// Empties the feed. None if some changes were lost.
    pub(crate) fn take(&self) -> Option<Changes> {
        let mut pending = self.pending.lock();
        self.has_news.store(false, Ordering::Relaxed);
        let (changes, reports) = std::mem::take(&mut *pending);
        (reports <= MOST_REPORTS).then_some(changes)
    }
}
