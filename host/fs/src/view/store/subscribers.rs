//! The indexes to tell of changes, for a store that learns of them from the embedder.
//!
//! Such a store sees every change to any of its directories, so it keeps no record of which are watched.
//! It tells each index of all, and an index passes over those outside its tree.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::{ChangeFeed, StoreDir};

/// Each feed, with the name under which its workspace shows the store.
#[derive(Default)]
pub(super) struct Subscribers(Mutex<Vec<(Weak<ChangeFeed>, String)>>);

impl Subscribers {
    /// An index watches a store's top before anything under it, so only that call adds a subscriber.
    pub(super) fn add(&self, dir: StoreDir<'_>, feed: &Arc<ChangeFeed>, shown_as: &str) {
        if dir.path.is_empty() {
            let (mut all, feed) = (self.0.lock(), Arc::downgrade(feed));
            all.retain(|(other, mount)| {
                other.strong_count() > 0 && !(other.ptr_eq(&feed) && mount == shown_as)
            });
            all.push((feed, shown_as.into()));
        }
    }

    /// Has each index read these entries again, with all that is under them. The empty path is the top.
    pub(super) fn report(&self, paths: &[&str]) {
        for (feed, mount) in self.0.lock().iter().filter(|_| !paths.is_empty()) {
            let Some(feed) = feed.upgrade() else { continue };
            feed.report(|changes| paths.iter().for_each(|path| changes.at(mount).at(path).is_touched = true));
        }
    }
}
