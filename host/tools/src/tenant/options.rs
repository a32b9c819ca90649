//! What a [`Tenant`](super::Tenant) is opened or narrowed with. Each has a default, so build it with
//! `..Default::default()`.

use std::path::PathBuf;
use std::time::Duration;

use transom::{Compiler, FsAccess, WorkspaceBuilder};

use super::Storage;
use crate::{AuditFunction, LimitOverrides};

/// Describes a workspace. Its rules and files are those of [`WorkspaceBuilder`].
pub struct OpenOptions {
    /// The directory at `/`.
    pub root: Option<PathBuf>,
    /// The root if neither `root` nor the configuration gives a root or a mount.
    pub default_root: Option<PathBuf>,
    /// More storage, each shown as a directory of that name at the top.
    pub mounts: Vec<(String, Storage)>,
    /// Globs for entries that are absent.
    pub hide: Vec<String>,
    /// Globs for entries whose content is refused.
    pub deny: Vec<String>,
    /// Globs for entries that the defaults do not apply to.
    pub allow: Vec<String>,
    /// Files of more globs to hide.
    pub hide_from: Vec<PathBuf>,
    /// Directories of pure Python packages that scripts may import.
    pub python_path: Vec<PathBuf>,
    /// Globs, each with a component of the world `extractor` for the files that match. The last match wins.
    pub extractors: Vec<(String, PathBuf)>,
    /// The operator's configuration file.
    pub config: Option<PathBuf>,
    /// Whether to obey the policy files in the tree. True by default.
    pub policy_files: bool,
    /// Whether to keep an index, and save it in the cache. True by default.
    pub index: bool,
    /// These win over the configuration file's.
    pub limits: LimitOverrides,
    /// For a program that is not its own compiler.
    pub compiler: Option<Compiler>,
    /// They hold for every narrowing too.
    pub hooks: Hooks,
}

impl Default for OpenOptions {
    fn default() -> Self {
        Self {
            root: None,
            default_root: None,
            mounts: Vec::new(),
            hide: Vec::new(),
            deny: Vec::new(),
            allow: Vec::new(),
            hide_from: Vec::new(),
            python_path: Vec::new(),
            extractors: Vec::new(),
            config: None,
            policy_files: true,
            index: true,
            limits: LimitOverrides::default(),
            compiler: None,
            hooks: Hooks::default(),
        }
    }
}

impl OpenOptions {
    /// All of the workspace but its mounts, which need a memory budget first.
    pub(super) fn builder(&self) -> WorkspaceBuilder {
        let builder = WorkspaceBuilder::default()
            .hide(&self.hide)
            .deny(&self.deny)
            .allow(&self.allow)
            .policy_files(self.policy_files)
            .index_cache(transom::default_cache_dir().filter(|_| self.index))
            .index(self.index);
        let builder = self.root.iter().fold(builder, WorkspaceBuilder::root);
        let builder = self.default_root.iter().fold(builder, WorkspaceBuilder::default_root);
        let builder = self.hide_from.iter().fold(builder, WorkspaceBuilder::hide_from);
        let builder = self.python_path.iter().fold(builder, WorkspaceBuilder::python_path);
        self.config.iter().fold(builder, WorkspaceBuilder::config)
    }
}

/// Describes one caller. Nothing here can show more, or raise a limit.
#[derive(Default)]
pub struct NarrowOptions {
    /// The directory that becomes `/`. The other options see paths from there.
    pub root: Option<String>,
    /// Globs for entries that are absent.
    pub hide: Vec<String>,
    /// Globs for entries whose content is refused.
    pub deny: Vec<String>,
    /// Lowers the time limit of each query, run and tool call.
    pub timeout: Option<Duration>,
    /// Lowers the memory limit of each run, in bytes.
    pub memory: Option<usize>,
    /// They are added to those that are in force.
    pub hooks: Hooks,
}

/// The embedder's own code that guards or watches a tenant.
#[derive(Default)]
pub struct Hooks {
    /// A component that exports `fs-access`. Its own file is hidden.
    pub policy: Option<PathBuf>,
    /// Gives a verdict on each entry.
    pub fs_access: Option<Box<dyn FsAccess>>,
    /// Goes in each audit line, after the outer tenant's label and a `/`.
    pub label: Option<String>,
    /// Gets each audit line, those of narrower tenants included.
    pub audit: Option<AuditFunction>,
}
