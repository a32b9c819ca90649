//! One view of a workspace, for the length of one query.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use parking_lot::Mutex;

use super::index::{EarlierDir, IndexState};
use super::policy_tracker::PolicyFileTracker;
use super::root_config::RootConfig;
use super::script_paths::SpelledPaths;
use super::tree::Node;
use super::verdict_cache::VerdictCache;
use crate::{Cancel, QueryCharge, QueryMemory};

/// The configuration, the index and the view's hooks, all as they were when the query began. Clones share it.
#[derive(Clone)]
pub(crate) struct Session(pub(super) Arc<SessionState>);

pub(super) struct SessionState {
    pub(super) config: Arc<RootConfig>,
    pub(super) index: IndexState,
    /// How many entries it has taken from the stores, which tells whether an index would pay.
    pub(super) listed: AtomicUsize,
    /// The view's own hooks, from the widest to the narrowest.
    pub(super) hooks: Vec<Arc<VerdictCache>>,
    /// Counts the refreshes of all the view's hooks.
    pub(super) refreshes: u64,
    /// The directory of the workspace that the view has as its root.
    pub(super) root: Arc<str>,
    /// Set for a script that may use the host's paths.
    pub(super) spelled_paths: Option<SpelledPaths>,
    pub(super) tracker: Option<Arc<PolicyFileTracker>>,
    pub(super) cancel: Cancel,
    pub(super) memory: QueryMemory,
    /// For the audit: named paths that the policy hid or denied.
    pub(super) refused: Option<Mutex<Vec<String>>>,
}

impl SessionState {
    /// What the index recorded of a directory in a mount, given the copy that its tree has, if any.
    pub(super) fn earlier_dir<'a>(&'a self, node: Option<&'a Node>, mount: usize) -> EarlierDir<'a> {
        EarlierDir::in_memory(node).or_saved(self.index.saved.as_deref(), &self.config, mount)
    }
}

/// Turns a path of the workspace into the view's own, which starts at the view's root.
#[derive(Clone, Copy)]
pub(super) struct RootOffset(usize);

impl RootOffset {
    /// The path must be the view's root or lie under it.
    #[inline]
    pub(super) fn strip(self, path: &str) -> &str {
        path.get(self.0..).unwrap_or_default()
    }

    #[inline]
    pub(super) fn strip_owned(self, path: String) -> String {
        if self.0 == 0 { path } else { self.strip(&path).into() }
    }
}

impl Session {
    /// Says when the query must stop.
    pub(crate) fn cancel(&self) -> &Cancel {
        &self.0.cancel
    }

    /// A charge to keep beside whatever the query holds that grows with its input.
    pub(crate) fn charge(&self) -> QueryCharge {
        self.0.memory.charge()
    }

    /// For work that makes its own charges.
    pub(crate) fn memory(&self) -> &QueryMemory {
        &self.0.memory
    }

    /// How many threads the query should use just now because its stores keep readers waiting, or else 0.
    pub(crate) fn concurrency(&self) -> usize {
        self.0.config.mounts.iter().map(|mount| mount.store.concurrency()).max().unwrap_or(0)
    }

    pub(super) fn offset(&self) -> RootOffset {
        RootOffset(if self.0.root.is_empty() { 0 } else { self.0.root.len() + 1 })
    }

    pub(super) fn note_refusal(&self, path: &str) {
        if let Some(refused) = &self.0.refused {
            refused.lock().push(self.offset().strip(path).into());
        }
    }
}
