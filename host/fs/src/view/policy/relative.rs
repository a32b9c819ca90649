//! A policy that was written for one directory, among paths that start from the workspace's root.

use std::sync::Arc;

use crate::{FsAccess, HookError, Kind, Verdict, path};

/// Shows a policy each path as it looks from the policy's own directory.
pub(in crate::view) struct Relative {
    policy: Arc<dyn FsAccess>,
    /// The policy covers only what lies under this directory of the workspace.
    dir: String,
    /// The way down to `dir`, for a policy that was written above it on the host.
    way_down: String,
}

impl Relative {
    pub(crate) fn to(dir: &str, way_down: &str, policy: Arc<dyn FsAccess>) -> Arc<dyn FsAccess> {
        match (dir, way_down) {
            ("", "") => policy,
            _ => Arc::new(Self { policy, dir: dir.into(), way_down: way_down.into() }),
        }
    }

    fn with_path<T>(&self, path: &str, with: impl FnOnce(&str) -> T) -> Option<T> {
        let below = path::strip_dir(path, &self.dir).filter(|below| !below.is_empty())?;
        Some(if self.way_down.is_empty() { with(below) } else { with(&path::join(&self.way_down, below)) })
    }
}

impl FsAccess for Relative {
    fn check(&self, path: &str, kind: Kind) -> Result<Verdict, HookError> {
        self.with_path(path, |path| self.policy.check(path, kind)).unwrap_or(Ok(Verdict::Allow))
    }

    fn explain(&self, path: &str, kind: Kind) -> String {
        self.with_path(path, |path| self.policy.explain(path, kind)).unwrap_or_default()
    }
}
