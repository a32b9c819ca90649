//! Notices changes to configuration that no directory watch covers.

use std::path::{Path, PathBuf};

use super::Stamp;

/// Host paths that some configuration was read from, as they were just before.
#[derive(Debug, Default)]
pub(super) struct Probes {
    seen: Vec<Probe>,
    unsettled: bool,
}

#[derive(Debug)]
struct Probe {
    path: PathBuf,
    aspect: Aspect,
    stamp: Option<Stamp>,
}

/// What of a path matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Aspect {
    /// The entry, be it a symlink.
    Itself,
    /// What it leads to.
    Target,
    /// A directory, and the names in it.
    Entries,
}

pub(super) fn stamp(path: &Path, aspect: Aspect) -> Option<Stamp> {
    let stat = if aspect == Aspect::Target { rustix::fs::stat(path) } else { rustix::fs::lstat(path) };
    stat.ok().map(Stamp::from).map(|stamp| if aspect == Aspect::Entries { stamp } else { stamp.of_itself() })
}

impl Probes {
    pub(super) fn record(&mut self, path: PathBuf, aspect: Aspect) -> Option<Stamp> {
        let stamp = stamp(&path, aspect);
        self.record_as(path, aspect, stamp);
        stamp
    }

    pub(super) fn record_as(&mut self, path: PathBuf, aspect: Aspect, stamp: Option<Stamp>) {
        self.unsettled |= stamp.is_some_and(|stamp| !stamp.is_settled());
        self.seen.push(Probe { path, aspect, stamp });
    }

    pub(super) fn append(&mut self, other: Self) {
        self.unsettled |= other.unsettled;
        self.seen.extend(other.seen);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.seen.is_empty()
    }

    pub(super) fn may_have_changed(&self) -> bool {
        self.unsettled || self.seen.iter().any(|seen| stamp(&seen.path, seen.aspect) != seen.stamp)
    }
}
