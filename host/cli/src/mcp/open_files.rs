//! Shares the limit on open files between connections and queries.
//!
//! A query that cannot open a directory must report it as unreadable, so clients must never be able
//! to take its descriptors. Connections get at most half of the limit, and the number of queries
//! under way is held to what the other half can serve.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Enough for the default numbers of connections and queries, and within what macOS allows.
const WANTED: u64 = 10_240;
/// The standard streams, the root, the listener, the runtime, the index's watches and a compiler.
const ALWAYS_OPEN: u64 = 24;
/// What one call of each query may hold together: a directory for each level of a usual tree.
const PER_QUERY_THREAD: u64 = 32;

/// The process's limit on open files.
#[derive(Clone, Copy)]
pub(super) struct OpenFiles(u64);

impl OpenFiles {
    /// Raises the soft limit as far as is useful and allowed. It is low only for the sake of
    /// programs that use `select`.
    pub(super) fn raise_limit() -> Self {
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let (current, raised) =
            (current.unwrap_or(u64::MAX), maximum.map_or(WANTED, |hard| hard.min(WANTED)));
        let is_raised = current < raised
            && setrlimit(Resource::Nofile, Rlimit { current: Some(raised), maximum }).is_ok();
        Self(if is_raised { raised } else { current })
    }

    fn half(self) -> u64 {
        self.0.saturating_sub(ALWAYS_OPEN) / 2
    }

    /// The most connections at once.
    pub(super) fn connections(self) -> u32 {
        self.half().max(1).try_into().unwrap_or(u32::MAX)
    }

    /// The most calls of one query at once.
    pub(super) fn query_threads(self) -> usize {
        (self.half() / PER_QUERY_THREAD).max(1).try_into().unwrap_or(usize::MAX)
    }
}
