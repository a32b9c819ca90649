//! Lets one file operation start from the directories that the one before it judged.
//!
//! A script's next path mostly lies beside its last. To enter and judge a directory takes some seven system
//! calls, and to see that it is as it was takes one. If its stamp is the same, no name in it was added, removed
//! or replaced, so it has the same policy files and its child is the same directory. A policy file can also be
//! edited in place, so a directory that has any is read again. All of this is checked at every operation, from
//! the root down. Only local disks have such stamps, and with an index in memory there is nothing to save.

use std::sync::Arc;

use compact_str::CompactString;

use super::reader::ViewReader;
use super::root_config::RootConfig;
use super::scope::Scope;
use super::tree::{Node, Origin};
use crate::path;

/// The directories on the way to the last path that a caller used. It holds no handle and grants nothing.
#[derive(Default)]
pub struct KnownDirs {
    /// The view that judged them, by its policy's id.
    view: u64,
    /// Its configuration and its count of refreshes at that time.
    judged_under: Option<(Arc<RootConfig>, u64)>,
    /// From the workspace's root down.
    way: Vec<Arc<Node>>,
}

impl KnownDirs {
    pub(crate) fn for_view(self, view: u64) -> Self {
        if self.view == view { self } else { Self { view, ..Self::default() } }
    }

    pub(super) fn remember(&mut self, reader: &ViewReader, way: Vec<Arc<Node>>) {
        let state = &reader.session.0;
        self.judged_under = Some((state.config.clone(), state.refreshes));
        self.way = if state.index.snapshot.is_none() { way } else { Vec::new() };
    }

    /// The unchanged directories that lead to the view's root and on along `pending`, which has its next name on
    /// top and loses those that are passed. None if they do not reach the view's root.
    pub(super) fn resume(
        &mut self,
        reader: &mut ViewReader,
        pending: &mut Vec<CompactString>,
    ) -> Option<Vec<Arc<Node>>> {
        let (state, (config, refreshes)) = (reader.session.0.clone(), self.judged_under.as_ref()?);
        if !Arc::ptr_eq(config, &state.config)
            || *refreshes != state.refreshes
            || state.index.snapshot.is_some()
        {
            return None;
        }
        let (root_depth, mut way) = (path::names(&state.root).count() + 1, std::mem::take(&mut self.way));
        let mut depth = 0;
        while let Some(dir) = way.get(depth) {
            let name = path::split(dir.scope().path()).1;
            let is_on_the_way = depth < root_depth || pending.last().is_some_and(|next| next == name);
            let parent = depth.checked_sub(1).map(|above| way[above].scope());
            if !is_on_the_way || !is_unchanged(reader, dir, parent) {
                break;
            }
            pending.truncate(pending.len() - usize::from(depth >= root_depth));
            depth += 1;
        }
        way.truncate(depth);
        (depth >= root_depth).then_some(way)
    }
}

/// `parent` is known to be unchanged.
fn is_unchanged(reader: &mut ViewReader, dir: &Node, parent: Option<&Scope>) -> bool {
    let scope = dir.scope();
    if !matches!(dir.origin, Origin::Unlisted(None)) || !reader.store.has_same_version(scope) {
        return false;
    }
    if scope.config().policy_digest == 0 && scope.config().probes.is_empty() {
        return true;
    }
    let permit = match parent {
        None => Some(reader.session.0.config.root_permit().without_ignore_rules()),
        Some(parent) => parent.permit_for_name(path::split(scope.path()).1).ok().flatten(),
    };
    let entered = permit.and_then(|permit| reader.store.enter(permit, None, None).ok());
    entered.is_some_and(|entered| entered.scope.id() == scope.id())
}
