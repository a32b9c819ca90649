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
    follow: bool,
    stamp: Option<Stamp>,
}

pub(super) fn stamp(path: &Path, follow: bool) -> Option<Stamp> {
    let stat = if follow { rustix::fs::stat(path) } else { rustix::fs::lstat(path) };
    stat.ok().map(|stat| Stamp::from(stat).of_itself())
}

impl Probes {
    pub(super) fn record(&mut self, path: PathBuf, follow: bool) -> Option<Stamp> {
        let stamp = stamp(&path, follow);
        self.record_as(path, follow, stamp);
        stamp
    }

    pub(super) fn record_as(&mut self, path: PathBuf, follow: bool, stamp: Option<Stamp>) {
        self.unsettled |= stamp.is_some_and(|stamp| !stamp.is_settled());
        self.seen.push(Probe { path, follow, stamp });
    }

    pub(super) fn append(&mut self, other: Self) {
        self.unsettled |= other.unsettled;
        self.seen.extend(other.seen);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.seen.is_empty()
    }

    pub(super) fn may_have_changed(&self) -> bool {
        self.unsettled || self.seen.iter().any(|seen| stamp(&seen.path, seen.follow) != seen.stamp)
    }
}
