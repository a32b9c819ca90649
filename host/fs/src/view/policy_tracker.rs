//! Notices a change to the policy files of any directory that a view has been in.
//!
//! An interpreter that keeps its variables also keeps what it has read. It must be dropped once a policy
//! file that bore on those answers changes.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::checked_store::CheckedStore;
use super::index::Snapshot;
use super::root_config::RootConfig;
use super::scope::{DirPermit, Scope};
use super::tree::Node;
use crate::fault::{Fault, unless_fatal};
use crate::{Cancel, Error, path};

/// What a directory's own policy files came to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum PolicyFiles {
    /// It is 0 where there are none, as for a directory that has gone.
    Digest(u64),
    Broken,
}

impl PolicyFiles {
    fn of(entered: Result<&Scope, &Fault>) -> Self {
        match entered {
            Ok(scope) => Self::Digest(scope.config().policy_digest),
            Err(Fault::BrokenPolicy(_)) => Self::Broken,
            Err(_) => Self::Digest(0),
        }
    }
}

/// The directories entered, by path, each as it was the first time.
#[derive(Default)]
pub(super) struct PolicyFileTracker(Mutex<HashMap<String, (DirPermit, PolicyFiles)>>);

impl PolicyFileTracker {
    pub(super) fn record(&self, permit: DirPermit, entered: Result<&Scope, &Fault>) {
        let first = (permit.for_policy_files(), PolicyFiles::of(entered));
        self.0.lock().entry(first.0.path().into()).or_insert(first);
    }

    pub(super) fn record_scope(&self, scope: &Scope) {
        let mut seen = self.0.lock();
        if !seen.contains_key(scope.path()) {
            seen.insert(scope.path().into(), (scope.permit_for_policy_files(), PolicyFiles::of(Ok(scope))));
        }
    }

    pub(super) fn saw_a_change(
        &self,
        config: &Arc<RootConfig>,
        snapshot: Option<&Snapshot>,
        cancel: &Cancel,
    ) -> Result<bool, Error> {
        let mut store = CheckedStore::new(config, cancel);
        for (path, (permit, then)) in self.0.lock().iter() {
            let now = match snapshot.and_then(|snapshot| watched(snapshot, path)) {
                Some(node) => PolicyFiles::of(Ok(node.scope())),
                None => {
                    let opened = unless_fatal(store.enter(permit.clone(), None, None))?;
                    PolicyFiles::of(opened.as_ref().map(|opened| &opened.scope))
                }
            };
            if now != *then {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The directory at `path`, if the index has it and is current all the way there.
fn watched<'a>(snapshot: &'a Snapshot, path: &str) -> Option<&'a Node> {
    let root = Some(&*snapshot.root).filter(|root| snapshot.is_current && root.is_watched())?;
    path::names(path)
        .try_fold(root, |node, name| Some(&**node.kept(name)?.dir()?).filter(|node| node.is_watched()))
}
