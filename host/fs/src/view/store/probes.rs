//! Notices changes to configuration that no directory watch covers.
//!
//! Whoever reads configuration by host path first records that path's stamp here. Before each query
//! the stamps are compared again, and any difference has the configuration read anew.
#![allow(clippy::disallowed_methods, reason = "stores make the system calls")]

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::{Stamp, disk};

/// Host paths that some configuration rests on, as they were just before it was read.
#[derive(Debug, Default)]
pub(in crate::view) struct Probes {
    /// Many rules may rest on one path, which is still checked only once.
    stamps: BTreeMap<(PathBuf, Aspect), Option<Stamp>>,
    /// By directory.
    absences: BTreeMap<PathBuf, Absences>,
    /// Some stamp was too young, or too inconsistent, to prove anything.
    is_unsettled: bool,
}

/// What of a path matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::view) enum Aspect {
    /// The entry, be it a symlink.
    Itself,
    /// What it leads to.
    Target,
}

/// Paths in one directory that did not exist. Each directory above a root has a dozen, so one look at
/// the directory stands for all of them where its times can be trusted.
#[derive(Debug, Default)]
struct Absences {
    paths: BTreeSet<PathBuf>,
    /// The directory's stamp when all were last seen to be absent.
    checked_at: Mutex<Option<Stamp>>,
}

impl Absences {
    fn still_hold(&self, dir: &Path) -> bool {
        let all_absent = || self.paths.iter().all(|path| stamp(path, Aspect::Itself).is_none());
        if self.paths.len() == 1 {
            return all_absent();
        }
        let now = rustix::fs::stat(dir).ok().map(Stamp::from);
        if now.is_some() && now == *self.checked_at.lock() {
            return true;
        }
        let proof = now.filter(|now| now.is_settled() && disk::is_local(dir));
        let holds = all_absent();
        *self.checked_at.lock() = proof.filter(|_| holds);
        holds
    }
}

fn stamp(path: &Path, aspect: Aspect) -> Option<Stamp> {
    let stat = if aspect == Aspect::Target { rustix::fs::stat(path) } else { rustix::fs::lstat(path) };
    stat.ok().map(|stat| Stamp::from(stat).without_entries())
}

impl Probes {
    /// Records a path as it is now, and says what is there.
    pub(crate) fn record(&mut self, path: PathBuf, aspect: Aspect) -> Option<Stamp> {
        let stamp = stamp(&path, aspect);
        self.record_as(path, aspect, stamp);
        stamp
    }

    pub(crate) fn record_as(&mut self, path: PathBuf, aspect: Aspect, stamp: Option<Stamp>) {
        if let (None, Aspect::Itself, Some(dir)) = (stamp, aspect, path.parent()) {
            self.absences.entry(dir.into()).or_default().paths.insert(path);
            return;
        }
        self.is_unsettled |= stamp.is_some_and(|stamp| !stamp.is_settled());
        self.is_unsettled |= *self.stamps.entry((path, aspect)).or_insert(stamp) != stamp;
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.is_unsettled |= other.is_unsettled;
        other.stamps.into_iter().for_each(|((path, aspect), stamp)| self.record_as(path, aspect, stamp));
        let absent = other.absences.into_values().flat_map(|absences| absences.paths);
        absent.for_each(|path| self.record_as(path, Aspect::Itself, None));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.stamps.is_empty() && self.absences.is_empty()
    }

    pub(crate) fn may_have_changed(&self) -> bool {
        self.is_unsettled
            || self.stamps.iter().any(|((path, aspect), seen)| stamp(path, *aspect) != *seen)
            || self.absences.iter().any(|(dir, absences)| !absences.still_hold(dir))
    }
}
