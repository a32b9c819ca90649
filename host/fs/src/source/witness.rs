//! Notices a change to a `transom.toml` in any directory that a view has been in.

use foldhash::HashMap;
use parking_lot::Mutex;

use super::Source;
use crate::door::{Closed, Door, Entered, Scope, Threshold};
use crate::tree::Node;
use crate::{Error, path};

/// The directories entered, each with the digest of its policy file at the time.
#[derive(Default)]
pub(crate) struct Witness(Mutex<HashMap<String, (Threshold, u64)>>);

fn policy_digest(entered: &Entered) -> u64 {
    match entered {
        Ok((scope, _)) => scope.policy_digest(),
        Err(closed) => u64::from(*closed == Closed::Broken),
    }
}

impl Witness {
    pub(super) fn record(&self, threshold: Threshold, entered: &Entered) {
        let first = (threshold.for_witness(), policy_digest(entered));
        self.0.lock().entry(first.0.path().into()).or_insert(first);
    }

    pub(super) fn record_scope(&self, scope: &Scope) {
        let mut seen = self.0.lock();
        if !seen.contains_key(scope.path()) {
            seen.insert(scope.path().into(), (scope.revisit().for_witness(), scope.policy_digest()));
        }
    }

    pub(crate) fn saw_a_change(&self, source: &Source) -> Result<bool, Error> {
        let mut door = Door::new(&source.outside, &source.cancel);
        for (path, (threshold, digest)) in self.0.lock().iter() {
            let now = match watched(source, path) {
                Some(node) => node.scope.policy_digest(),
                None => policy_digest(&door.enter(threshold.clone(), false)?),
            };
            if now != *digest {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The directory at `path`, if the index has it and is current all the way there.
fn watched<'a>(source: &'a Source, path: &str) -> Option<&'a Node> {
    let is_watched = |node: &&Node| node.warmth().is_some_and(|warmth| warmth.watch.is_some());
    let root =
        source.snapshot.as_ref().filter(|snapshot| snapshot.is_current).map(|snapshot| &*snapshot.root);
    path::names(path)
        .try_fold(root.filter(is_watched)?, |node, name| Some(&**node.item(name)?.dir()?).filter(is_watched))
}
