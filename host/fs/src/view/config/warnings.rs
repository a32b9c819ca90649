//! Warnings for the operator.

use std::collections::HashSet;

use parking_lot::Mutex;

use super::digest;

const MOST_REMEMBERED: usize = 4096;

/// Configuration is read often, and each warning about it is given once.
#[derive(Default)]
pub(in crate::view) struct Warnings(Mutex<HashSet<u64>>);

impl Warnings {
    pub(crate) fn has_given(&self, message: &str) -> bool {
        self.0.lock().contains(&digest(0, message))
    }

    pub(crate) fn warn(&self, message: String) {
        let mut given = self.0.lock();
        if given.len() >= MOST_REMEMBERED {
            given.clear();
        }
        if given.insert(digest(0, &*message)) {
            let lines: Vec<_> = message.lines().map(crate::escape::escaped).collect();
            tracing::warn!("{}", lines.join("\n"));
        }
    }
}
