//! How the host's paths and the workspace's relate. It only compares text, and asks the disk nothing.

use std::path::{Path, PathBuf};

use crate::path;

/// Where each mount of a workspace lies on the host.
#[derive(Clone, Default)]
pub(in crate::view) struct HostPaths(pub(crate) Vec<HostDir>);

#[derive(Clone)]
pub(in crate::view) struct HostDir {
    /// The mount's name, which is empty for the root.
    pub(crate) mount: String,
    /// The canonical path first, then any other that the operator used. None if it is no host directory.
    pub(crate) spellings: Vec<PathBuf>,
}

impl HostPaths {
    /// A workspace of just this directory.
    pub(crate) fn of(dir: Option<PathBuf>) -> Self {
        Self(vec![HostDir { mount: String::new(), spellings: dir.into_iter().collect() }])
    }

    /// Where a path of the workspace lies on the host, if it does.
    pub(crate) fn to_host(&self, path: &str) -> Option<PathBuf> {
        let holding = self.0.iter().filter_map(|dir| Some((dir, path::strip_dir(path, &dir.mount)?)));
        let (dir, below) = holding.max_by_key(|(dir, _)| dir.mount.len())?;
        let top = dir.spellings.first()?;
        Some(if below.is_empty() { top.clone() } else { top.join(below) })
    }

    /// The workspace's spelling of an absolute host path or pattern that lies in it.
    pub(crate) fn to_workspace(&self, text: &str) -> Option<String> {
        let spellings =
            self.0.iter().flat_map(|dir| dir.spellings.iter().map(move |spelling| (dir, spelling)));
        let holding = spellings.filter_map(|(dir, spelling)| Some((dir, strip_host_dir(spelling, text)?)));
        // The operator may have named a mount by a symlink that lies in the root.
        let (dir, below) = holding.min_by_key(|(_, below)| below.len())?;
        let is_under_mount =
            |other: &HostDir| !other.mount.is_empty() && path::strip_dir(below, &other.mount).is_some();
        if dir.mount.is_empty() && self.0.iter().any(is_under_mount) {
            // A mount stands over this entry of the root, and holds other files.
            return None;
        }
        Some(if below.is_empty() { dir.mount.clone() } else { path::join(&dir.mount, below) })
    }

    /// Whether the host's own `/` is served, so that every absolute path lies in the workspace.
    pub(crate) fn holds_everything(&self) -> bool {
        self.0.iter().any(|dir| dir.spellings.first().is_some_and(|path| path.parent().is_none()))
    }
}

fn strip_host_dir<'a>(dir: &Path, text: &'a str) -> Option<&'a str> {
    fn skip_separators(mut rest: &str) -> &str {
        while let Some(after) = rest.strip_prefix('/').or_else(|| rest.strip_prefix("./")) {
            rest = after;
        }
        rest
    }
    let start = text.starts_with('/').then(|| skip_separators(text))?;
    path::names(dir.to_str()?).try_fold(start, |rest, name| path::strip_dir(rest, name).map(skip_separators))
}
