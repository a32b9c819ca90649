//! What git's own files say of a repository's ignore rules.
//!
//! The workspace chooses where these paths lead, so each is read only if the file there really has the
//! name that git gives it.

use std::path::PathBuf;

use super::files::{ConfigFiles, GIT};
use super::text::read_text;
use crate::Kind;
use crate::fault::Fault;
use crate::view::store::git_config;

/// The most that is read of a file that holds one path.
const POINTER_BYTES: usize = 4096;
const CONFIG_BYTES: usize = 1 << 20;

/// The directory that holds a repository's configuration.
pub(super) struct GitDir(PathBuf);

impl GitDir {
    /// A worktree's or a submodule's `.git` is a file that points elsewhere.
    pub(super) fn find(files: &mut ConfigFiles<'_>, kind: Kind) -> Option<Self> {
        let here = files.host_dir()?;
        if kind != Kind::File {
            return Some(Self(here.join(GIT)));
        }
        let own = Self(here.join(files.read(GIT, POINTER_BYTES).ok()?.strip_prefix("gitdir:")?.trim()));
        let common = own.read(files, "commondir", POINTER_BYTES).unwrap_or_default();
        Some(Self(own.0.join(common.trim())))
    }

    fn read(&self, files: &mut ConfigFiles<'_>, name: &str, room: usize) -> Result<String, Fault> {
        let file = files.open_target(self.0.join(name), name)?;
        read_text(&file.ok_or(Fault::Gone)?, room)
    }

    /// The text of `info/exclude`, and where it is.
    pub(super) fn exclude(
        &self,
        files: &mut ConfigFiles<'_>,
        room: usize,
    ) -> (Result<String, Fault>, String) {
        (self.read(files, "info/exclude", room), self.0.join("info/exclude").display().to_string())
    }

    /// The repository's `core.ignoreCase`, which `git init` sets on a disk that ignores case.
    pub(super) fn ignores_case(&self, files: &mut ConfigFiles<'_>) -> bool {
        self.read(files, "config", CONFIG_BYTES)
            .is_ok_and(|config| git_config::is_true(&config, "core", "ignorecase"))
    }
}
