//! Notices changes to configuration that no directory watch covers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Stamp;

/// Host paths that some configuration was read from, as they were just before.
#[derive(Debug, Default)]
pub(super) struct Probes {
    /// Many rules may rest on one path, which is still checked only once.
    seen: BTreeMap<(PathBuf, Aspect), Option<Stamp>>,
    unsettled: bool,
}

/// What of a path matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Aspect {
    /// The entry, be it a symlink.
    Itself,
    /// What it leads to.
    Target,
}

pub(super) fn stamp(path: &Path, aspect: Aspect) -> Option<Stamp> {
    let stat = if aspect == Aspect::Target { rustix::fs::stat(path) } else { rustix::fs::lstat(path) };
    stat.ok().map(|stat| Stamp::from(stat).of_itself())
}

impl Probes {
    pub(super) fn record(&mut self, path: PathBuf, aspect: Aspect) -> Option<Stamp> {
        let stamp = stamp(&path, aspect);
        self.record_as(path, aspect, stamp);
        stamp
    }

    pub(super) fn record_as(&mut self, path: PathBuf, aspect: Aspect, stamp: Option<Stamp>) {
        self.unsettled |= stamp.is_some_and(|stamp| !stamp.is_settled());
        self.unsettled |= *self.seen.entry((path, aspect)).or_insert(stamp) != stamp;
    }

    pub(super) fn append(&mut self, other: Self) {
        self.unsettled |= other.unsettled;
        other.seen.into_iter().for_each(|((path, aspect), stamp)| self.record_as(path, aspect, stamp));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.seen.is_empty()
    }

    pub(super) fn may_have_changed(&self) -> bool {
        self.unsettled || self.seen.iter().any(|((path, aspect), seen)| stamp(path, *aspect) != *seen)
    }
}
