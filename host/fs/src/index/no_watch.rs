//! Where the system has no way to wait for all change events so far, nothing is watched.

use std::os::fd::BorrowedFd;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::Changes;
use crate::tree::Watch;

pub(super) enum Watcher {}

impl Watcher {
    pub(super) fn new(_most: usize) -> Option<Arc<Self>> {
        None
    }

    pub(super) fn watch(self: &Arc<Self>, _dir: BorrowedFd<'_>, _root: &Path, _path: &str) -> Option<Watch> {
        match **self {}
    }

    pub(super) fn drain(&self, _changes: &mut Changes) -> bool {
        match *self {}
    }

    pub(super) fn wait(&self, _timeout: Duration) -> bool {
        match *self {}
    }
}
