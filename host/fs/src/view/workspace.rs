//! Opening a workspace: the operator's settings, and the handle that comes of them.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::extractors::{Extractors, Registration};
use super::handle::WorkspaceState;
use super::index::{Index, IndexCoverage, IndexOptions, IndexSaved, IndexSlot};
use super::root_config::{Mount, RootConfigLoader, SettingNames, Settings};
use super::verdict_cache::CachedHook;
use crate::outline::CachedOutliner;
use crate::{Error, Extractor, FsAccess, MemoryBudget, OpenError, Outliner, View};

/// A directory tree and the policy that decides what is ever opened, indexed or watched in it.
///
/// Open it once and share it: clones are cheap. It derefs to its widest [`View`], which has the
/// queries and can be narrowed for each caller.
#[derive(Clone)]
pub struct Workspace(View);

impl Deref for Workspace {
    type Target = View;

    fn deref(&self) -> &View {
        &self.0
    }
}

/// Where transom keeps compiled guests and saved indexes: `$TRANSOM_CACHE_DIR`, or else `transom` in
/// `$XDG_CACHE_HOME` or `~/.cache`. Every workspace hides it.
pub fn default_cache_dir() -> Option<PathBuf> {
    let named = |variable| std::env::var_os(variable).filter(|dir| !dir.is_empty()).map(PathBuf::from);
    let caches = || {
        named("XDG_CACHE_HOME")
            .filter(|dir| dir.is_absolute())
            .or_else(|| Some(named("HOME")?.join(".cache")))
    };
    named("TRANSOM_CACHE_DIR").or_else(|| Some(caches()?.join("transom")))
}

/// How far the index has got. Answers are the same in every state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum IndexStatus {
    /// There is none.
    Off,
    /// Queries scan the disk for now.
    Building,
    /// Queries use it.
    Ready,
}

impl Workspace {
    /// Opens `root` with the safe defaults and no index.
    #[allow(clippy::disallowed_methods, reason = "this is the public way in")]
    pub fn open(root: impl Into<PathBuf>) -> Result<Self, OpenError> {
        Self::builder(root).open()
    }

    /// Starts describing a workspace.
    pub fn builder(root: impl Into<PathBuf>) -> WorkspaceBuilder {
        WorkspaceBuilder::default().root(root)
    }

    /// The view that only the workspace's own policy narrows.
    pub fn view(&self) -> View {
        self.0.clone()
    }

    /// The root's canonical path on the host, when the workspace was opened. It is empty if there are only mounts.
    pub fn root(&self) -> &Path {
        self.0.workspace.loader.root()
    }

    /// Whether a host path lies under the root or in a mount, or would if it were made.
    pub fn contains(&self, host_path: impl AsRef<Path>) -> bool {
        self.0.workspace.loader.contains(host_path.as_ref())
    }

    /// The `[limits]` table of the operator's configuration file, which is empty without one.
    pub fn configured_limits<T: DeserializeOwned>(&self) -> Result<T, OpenError> {
        parse_limits(self.0.workspace.loader.limits())
    }

    /// How far the index has got.
    pub fn index_status(&self) -> IndexStatus {
        match self.0.workspace.index.running() {
            None => IndexStatus::Off,
            Some(index) if index.is_ready() => IndexStatus::Ready,
            Some(_) => IndexStatus::Building,
        }
    }

    /// How much of the workspace the index watches and has read. All is 0 without one.
    pub fn index_coverage(&self) -> IndexCoverage {
        self.0.workspace.index.running().map(Index::coverage).unwrap_or_default()
    }

    /// Builds an index and saves it in the [cache](WorkspaceBuilder::index_cache), starting from the one that is
    /// there. It blocks until that is done, and calls `progress` many times a second.
    pub fn save_index(&self, mut progress: impl FnMut(IndexCoverage)) -> Result<IndexSaved, Error> {
        self.0.workspace.index.save(self.cancel(), &mut progress)
    }

    /// Blocks while the index is first built. No query needs this; a benchmark does.
    pub fn wait_for_index(&self) {
        while self.index_status() == IndexStatus::Building {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

fn parse_limits<T: DeserializeOwned>(limits: toml::Table) -> Result<T, OpenError> {
    limits
        .try_into()
        .map_err(|error| OpenError::Policy(format!("[limits] in the configuration file: {error}")))
}

/// The policy and options of a [`Workspace`].
///
/// Patterns are globs relative to the root, in any case. Those of one kind form one list, in which
/// the last match wins and `!` negates.
#[must_use]
pub struct WorkspaceBuilder {
    settings: Settings,
    hooks: Vec<Arc<CachedHook>>,
    outliner: Option<Box<dyn Outliner>>,
    extractors: Vec<Registration>,
    index: IndexOptions,
    budget: MemoryBudget,
}

impl Default for WorkspaceBuilder {
    /// A workspace with no root of its own, which holds only its [mounts](Self::mount).
    fn default() -> Self {
        Self {
            settings: Settings { own_files: Vec::from_iter(default_cache_dir()), ..Settings::default() },
            hooks: Vec::new(),
            outliner: None,
            extractors: Vec::new(),
            index: IndexOptions::default(),
            budget: MemoryBudget::for_process(),
        }
    }
}

impl WorkspaceBuilder {
    /// Serves `dir` as the root.
    pub fn root(mut self, dir: impl Into<PathBuf>) -> Self {
        self.settings.root = Some(dir.into());
        self
    }

    /// Serves `dir` as the root if there turns out to be neither a root nor a mount.
    pub fn default_root(mut self, dir: impl Into<PathBuf>) -> Self {
        self.settings.default_root = Some(dir.into());
        self
    }

    /// Shows more storage as `/name`, over any entry of that name. It has its own ignore and policy files,
    /// and rules and hooks see its paths as `name/...`.
    pub fn mount(mut self, name: impl Into<String>, storage: impl Into<Mount>) -> Self {
        self.settings.mounts.push((name.into(), storage.into()));
        self
    }

    /// Whether the workspace's own `transom.toml` and other assistants' ignore files apply. Turn it off for
    /// a tree of uploads, where they are ordinary files. Those above the root apply all the same.
    pub fn policy_files(mut self, apply: bool) -> Self {
        self.settings.ignores_policy_files = !apply;
        self
    }

    /// What messages should call the lists of rules.
    pub fn setting_names(mut self, names: SettingNames) -> Self {
        self.settings.names = names;
        self
    }

    /// As [`Workspace::configured_limits`], before anything is opened.
    pub fn configured_limits<T: DeserializeOwned>(&self) -> Result<T, OpenError> {
        parse_limits(self.settings.operator_file()?.limits)
    }

    /// The `[extractors]` of the operator's configuration file, in its order: each glob, and a component's path.
    pub fn configured_extractors(&self) -> Result<Vec<(String, PathBuf)>, OpenError> {
        let config_dir = self.settings.config.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        let mut extractors = Vec::from_iter(self.settings.operator_file()?.extractors);
        extractors.sort_by_key(|(_, path)| path.span().start);
        Ok(extractors.into_iter().map(|(glob, path)| (glob, config_dir.join(path.get_ref()))).collect())
    }

    /// Makes entries absent.
    pub fn hide(mut self, patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.settings.hide.extend(patterns.into_iter().map(Into::into));
        self
    }

    /// Leaves entries' names visible and refuses their content.
    pub fn deny(mut self, patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.settings.deny.extend(patterns.into_iter().map(Into::into));
        self
    }

    /// Lifts the safe defaults from entries, and nothing else.
    pub fn allow(mut self, patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.settings.allow.extend(patterns.into_iter().map(Into::into));
        self
    }

    /// Hides what a file lists, one pattern a line. An edit applies to the next query.
    pub fn hide_from(mut self, file: impl Into<PathBuf>) -> Self {
        self.settings.hide_from.push(file.into());
        self
    }

    /// Applies the operator's configuration file. An edit to its rules applies to the next query.
    pub fn config(mut self, file: impl Into<PathBuf>) -> Self {
        self.settings.config = Some(file.into());
        self
    }

    /// Lets Python scripts import the pure-Python packages in `dir`, which must lie outside the workspace.
    /// Scripts can read its files, and no query sees them.
    pub fn python_path(mut self, dir: impl Into<PathBuf>) -> Self {
        self.settings.python_path.push(dir.into());
        self
    }

    /// Hides a file or directory of the host's own, such as a cache, if it lies under the root.
    pub fn hide_host_path(mut self, path: impl Into<PathBuf>) -> Self {
        self.settings.own_files.push(path.into());
        self
    }

    /// Adds a hook that decides what is ever opened or indexed. An index asks it about every entry;
    /// a hook given to [`View::narrow`] is asked only about those that queries reach.
    pub fn fs_access(mut self, hook: impl FsAccess) -> Self {
        let hook = Arc::new(CachedHook::new(Box::new(hook)));
        self.settings.hooks.push(hook.clone());
        self.hooks.push(hook);
        self
    }

    /// Makes `read` and `grep` see the text that `extractor` gives for the files that match. The globs are
    /// relative to the root, in any case. Where those of several extractors match, the last one added wins.
    pub fn extractor(
        mut self,
        globs: impl IntoIterator<Item = impl Into<String>>,
        extractor: impl Extractor,
    ) -> Self {
        self.extractors.push((globs.into_iter().map(Into::into).collect(), Arc::new(extractor)));
        self
    }

    /// Gives `outline` its parser, without which that query fails.
    pub fn outliner(mut self, outliner: impl Outliner) -> Self {
        self.outliner = Some(Box::new(outliner));
        self
    }

    /// Whether to build an index in the background. It pays once a host answers many queries.
    pub fn index(mut self, index: bool) -> Self {
        self.index.at_once = index;
        self
    }

    /// Whether to start an index once a few queries have each scanned a large tree. The next grep may wait for it,
    /// for at most four times as long as those took.
    pub fn index_on_demand(mut self, on_demand: bool) -> Self {
        self.index.on_demand = on_demand;
        self
    }

    /// Where the index is saved, such as [`default_cache_dir`]. The default is None, which neither reads nor
    /// saves one. An [index](Self::index) starts from the saved one and renews it. Without one, queries still use
    /// it, and check each file by `stat`. The directory is hidden if it lies in the workspace.
    pub fn index_cache(mut self, dir: Option<PathBuf>) -> Self {
        self.settings.own_files.extend(dir.clone());
        self.index.cache_dir = dir;
        self
    }

    /// The most that the cache may hold once an index is saved in it, compiled guests included. The default is 1 GiB.
    pub fn index_cache_size(mut self, bytes: usize) -> Self {
        self.index.cache_bytes = bytes;
        self
    }

    /// The index's memory budget. What does not fit is scanned. The default is a quarter of the
    /// [whole budget](Self::memory_budget), and it never takes over half.
    pub fn index_bytes(mut self, bytes: usize) -> Self {
        self.index.most_bytes = Some(bytes);
        self
    }

    /// The budget that the index and queries are charged to. The default is the process's own.
    pub fn memory_budget(mut self, budget: MemoryBudget) -> Self {
        self.budget = budget;
        self
    }

    /// The most directories that the index asks the kernel to watch. The rest are checked by `stat`.
    /// A process never takes over a third of its user's watches.
    pub fn max_watches(mut self, watches: usize) -> Self {
        self.index.most_watches = watches;
        self
    }

    /// Keeps to the system calls that every Unix has, as on macOS: no `openat2` and no change events.
    pub fn portable(mut self, portable: bool) -> Self {
        self.settings.portable = portable;
        self
    }

    /// Opens the workspace. Warnings, such as a rule for a path that does not exist, go to `tracing`.
    pub fn open(mut self) -> Result<Workspace, OpenError> {
        self.settings.extractors = Arc::new(Extractors::new(&self.extractors, &self.budget)?);
        let python_paths = self.settings.all_python_paths()?;
        let loader = Arc::new(RootConfigLoader::open(self.settings)?);
        let python_packages = super::python_path::open(&python_paths, &loader)?;
        loader.latest().mounts.iter().for_each(|mount| mount.store.use_budget(&self.budget));
        let state = WorkspaceState {
            index: IndexSlot::new(loader.clone(), &self.budget, self.index),
            loader,
            hooks: self.hooks,
            refreshes: AtomicU64::new(0),
            outliner: self.outliner.map(|outliner| CachedOutliner::new(outliner, &self.budget)),
            python_packages,
        };
        Ok(Workspace(View::new(state, self.budget)))
    }
}
