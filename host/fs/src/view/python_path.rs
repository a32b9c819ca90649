//! The operator's Python packages, which scripts may import and no query sees.
//!
//! They are a second workspace, with one mount for each directory, so they are read with the same care as any
//! other file. None may overlap the first workspace, or it would be a way around that one's policy.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::root_config::{RootConfigLoader, Settings};
use super::store::host;
use crate::{OpenError, View, WorkspaceBuilder};

/// The mounts are `<python-path-1>`, `<python-path-2>` and so on, which is how the interpreter finds them.
const MOUNT_PREFIX: &str = "<python-path-";

impl Settings {
    /// The directories that the operator named, and then those of the configuration file.
    pub(super) fn all_python_paths(&self) -> Result<Vec<PathBuf>, OpenError> {
        let config_dir = self.config.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        let configured = self.operator_file()?.python_path.into_iter().map(|dir| config_dir.join(dir));
        Ok(self.python_path.iter().cloned().chain(configured).collect())
    }
}

pub(super) fn open(dirs: &[PathBuf], workspace: &RootConfigLoader) -> Result<Option<View>, OpenError> {
    let mut all = WorkspaceBuilder::default().policy_files(false);
    let config = workspace.latest();
    for (dir, number) in dirs.iter().zip(1..) {
        let refuse = |why: &str| OpenError::Root(format!("the Python path {} {why}", dir.display()));
        let real = host::real_path(dir).map_err(|cause| refuse(&format!("cannot be opened: {cause}")))?;
        let tops = config.mounts.iter().filter_map(|mount| mount.host_top());
        let checkouts = config.mounts.iter().flat_map(|mount| &mount.checkouts).map(|disk| disk.path());
        if workspace.contains(&real) {
            return Err(refuse(
                "lies in the workspace; move it outside, or let scripts add it to sys.path themselves",
            ));
        }
        if tops.chain(checkouts).any(|served| served.starts_with(&real)) {
            return Err(refuse("holds the workspace, whose policy it would bypass"));
        }
        // By its real path, so that a symlink which is swapped later cannot lead it into the workspace.
        all = all.mount(format!("{MOUNT_PREFIX}{number}>"), real);
    }
    #[allow(clippy::disallowed_methods, reason = "this opens a workspace, which has its own checks")]
    (!dirs.is_empty()).then(|| Ok(all.open()?.view())).transpose()
}

impl View {
    /// The view that holds a guest's file: this one, or that of the operator's
    /// [Python packages](WorkspaceBuilder::python_path). None if the path is one of theirs and there are none.
    pub fn for_file(&self, path: &str) -> Option<Cow<'_, Self>> {
        if !path.trim_start_matches('/').starts_with(MOUNT_PREFIX) {
            return Some(Cow::Borrowed(self));
        }
        let packages = self.workspace.python_packages.as_ref()?;
        let packages =
            packages.with_cancel(self.cancel().clone()).with_memory_budget(self.memory_budget().clone());
        Some(Cow::Owned(packages))
    }
}
