//! All that bears on a workspace from outside its stores.
//!
//! That is where the root and each mount lie, the operator's rules, and the configuration files above
//! them. A [`RootConfig`] is all of it at one moment, and gives the permit to enter the root. The
//! [`RootConfigLoader`] checks its probes before each query, and reads everything again if any changed.

mod above;
#[cfg(feature = "git")]
mod git;
mod load;
mod settings;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
pub(super) use settings::Settings;
pub use settings::{Mount, SettingNames};
use settings::{MountPlan, MountSource};

use super::config::{AbsentNames, HostPaths, Warnings, WorkspaceRuleBase};
use super::extractors::Extractors;
use super::policy::{Allowances, CheckoutPath, Rules};
use super::scope::DirPermit;
use super::store::{DiskStore, Probes, Store, host};
use crate::fault::Fault;
use crate::pattern::Expansion;
use crate::{Cancel, Error, Kind, OpenError, path};

/// One mount, ready to be read. The root is the first, and its name is empty.
#[derive(Clone)]
pub(super) struct OpenMount {
    pub(super) name: String,
    pub(super) store: Arc<dyn Store>,
    /// The same store, if it is a directory on the host.
    disk: Option<Arc<DiskStore>>,
    /// For a git revision: the work trees whose policy files it obeys too.
    pub(super) checkouts: Vec<Arc<DiskStore>>,
    /// Why it cannot be entered, if it has gone or a policy file above it says so.
    pub(super) refusal: Option<Fault>,
    /// An ignore file above it is past the limit.
    pub(super) has_oversized_ignore_file: bool,
}

impl OpenMount {
    pub(super) fn host_top(&self) -> Option<&Path> {
        self.disk.as_deref().map(DiskStore::path)
    }

    /// The directories on the host that it serves, or of which it is an earlier state.
    fn host_dirs(&self) -> impl Iterator<Item = &DiskStore> + Clone {
        self.disk.iter().chain(&self.checkouts).map(|disk| &**disk)
    }

    /// A path of the workspace that lies in this mount, as its store knows it.
    #[inline]
    pub(super) fn store_path<'a>(&self, path: &'a str) -> &'a str {
        path::strip_dir(path, &self.name).unwrap_or(path)
    }
}

/// A revision and a served directory that overlaps its checkout, by their places among the mounts.
#[derive(Clone, PartialEq)]
struct ServedCheckout {
    revision: usize,
    served: usize,
    path: CheckoutPath,
}

/// What every reading of one workspace's configuration shares.
#[derive(Default)]
pub(super) struct ConfigMemory {
    pub(super) warnings: Warnings,
    pub(super) absent_names: AbsentNames,
}

/// A workspace's surroundings at one moment. It is replaced only when they differ.
pub(super) struct RootConfig {
    pub(super) mounts: Vec<OpenMount>,
    pub(super) host_paths: HostPaths,
    /// For each revision whose checkout is served too.
    served_checkouts: Vec<ServedCheckout>,
    pub(super) allowances: Arc<Allowances>,
    pub(super) extractors: Arc<Extractors>,
    pub(super) memory: Arc<ConfigMemory>,
    root_permit: DirPermit,
    /// Differs when the policy does.
    pub(super) policy_digest: u64,
    ignore_digest: u64,
}

impl RootConfig {
    pub(super) fn root_permit(&self) -> DirPermit {
        self.root_permit.clone()
    }

    pub(super) fn checkout_paths(&self) -> Vec<CheckoutPath> {
        self.served_checkouts.iter().map(|served| served.path.clone()).collect()
    }

    /// Whether both serve the same directories.
    pub(super) fn has_same_stores(&self, other: &Self) -> bool {
        let mut pairs =
            self.mounts.iter().zip(&other.mounts).flat_map(|(a, b)| a.host_dirs().zip(b.host_dirs()));
        pairs.all(|(a, b)| a.is_same_as(b))
    }
}

/// The error of every query while the root cannot be entered.
pub(super) fn root_error(fault: Fault) -> Error {
    match fault {
        Fault::BrokenPolicy(name) => Error::Other(format!(
            "a {name} in or above the root is broken; the operator's log has the details"
        )),
        other => other.at(""),
    }
}

/// Keeps the [`RootConfig`] current.
pub(super) struct RootConfigLoader {
    settings: Settings,
    plans: Vec<MountPlan>,
    memory: Arc<ConfigMemory>,
    /// The root's canonical path when the workspace was opened. It is empty if there is no root.
    root: PathBuf,
    state: Mutex<State>,
}

struct State {
    latest: Arc<RootConfig>,
    /// None after a failure, so that each query tries again.
    probes: Option<Probes>,
    operator: OperatorState,
}

/// What is remembered of the operator's files from one reading to the next.
#[derive(Default)]
struct OperatorState {
    /// The lists of rules that have held any.
    filled_lists: HashSet<PathBuf>,
    limits: toml::Table,
}

impl RootConfigLoader {
    pub(super) fn open(mut settings: Settings) -> Result<Self, OpenError> {
        settings.make_paths_absolute()?;
        let (plans, memory) = (settings.plan_mounts()?, Arc::default());
        let mut operator = OperatorState::default();
        let (config, probes) = load::load(&settings, &plans, &memory, None, &mut operator)?;
        let root = config.mounts[0].host_top().unwrap_or(Path::new("")).into();
        let state = State { latest: Arc::new(config), probes: Some(probes), operator };
        Ok(Self { settings, plans, memory, root, state: Mutex::new(state) })
    }

    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    /// Whether a query can wait for the embedder's code in some store.
    pub(super) fn may_block(&self) -> bool {
        self.plans.iter().any(|plan| matches!(&plan.source, MountSource::Store(store) if store.may_block()))
    }

    /// The configuration as it now is.
    pub(super) fn current(&self) -> Result<Arc<RootConfig>, Error> {
        self.current_unlogged().map_err(|error| {
            self.memory.warnings.warn(error.to_string());
            let what =
                if matches!(error, OpenError::Root(_)) { "workspace's root" } else { "operator's policy" };
            Error::Other(format!(
                "the {what} cannot be used as it now is; the operator's log has the details"
            ))
        })
    }

    /// The same, for work that nobody asked for. The error may hold host paths, so no guest may see it.
    pub(super) fn current_unlogged(&self) -> Result<Arc<RootConfig>, OpenError> {
        let mut state = self.state.lock();
        let State { latest, probes, operator } = &mut *state;
        if probes.take_if(|probes| probes.may_have_changed()).is_none() && probes.is_some() {
            return Ok(latest.clone());
        }
        let (config, new_probes) =
            load::load(&self.settings, &self.plans, &self.memory, Some(latest), operator)?;
        let digests = |config: &RootConfig| (config.policy_digest, config.ignore_digest);
        if !latest.has_same_stores(&config) || digests(latest) != digests(&config) {
            *latest = Arc::new(config);
        }
        *probes = Some(new_probes);
        Ok(latest.clone())
    }

    /// The configuration as it was last read.
    pub(super) fn latest(&self) -> Arc<RootConfig> {
        self.state.lock().latest.clone()
    }

    /// The configuration as it now is or, if that cannot be read, as it last was.
    pub(super) fn current_or_last(&self) -> Arc<RootConfig> {
        self.current().unwrap_or_else(|_| self.latest())
    }

    /// Rules for a view whose root is `dir`, checked as the workspace's own are.
    pub(super) fn rules(&self, dir: &str, hide: &[String], deny: &[String]) -> Result<Rules, OpenError> {
        let config = self.latest();
        let in_store = &mut |path: &str| known_kind(&config.mounts, path);
        let base = &mut WorkspaceRuleBase::new(&config.host_paths, dir, &self.memory.warnings, in_store);
        let (hide, deny) = (("a view's hide rules", hide), ("a view's deny rules", deny));
        Rules::parse(hide, deny, base, &mut Expansion::default()).map_err(OpenError::Policy)
    }

    /// Whether a host file lies in the workspace, or would if it were made.
    pub(super) fn contains(&self, file: &Path) -> bool {
        let config = self.current_or_last();
        std::path::absolute(file).is_ok_and(|file| workspace_paths(&config.mounts, &file).next().is_some())
    }

    /// The `[limits]` of the operator's configuration.
    pub(super) fn limits(&self) -> toml::Table {
        self.state.lock().operator.limits.clone()
    }
}

/// What is at a path in a named mount, as far as its store can say at once.
fn known_kind(mounts: &[OpenMount], path: &str) -> Option<Kind> {
    match mounts[1..].iter().find_map(|mount| Some((mount, path::strip_dir(path, &mount.name)?)))? {
        (_, "") => Some(Kind::Dir),
        (mount, below) => mount.store.clone().reader(&Cancel::new()).known_kind(below),
    }
}

/// The paths in the workspace at which a host file is found, or would be if it were made.
fn workspace_paths(mounts: &[OpenMount], file: &Path) -> impl Iterator<Item = String> {
    let dirs = mounts.iter().flat_map(|mount| mount.host_dirs().map(move |dir| (&mount.name, dir.path())));
    host::real_locations(file).flat_map(move |real| {
        dirs.clone().filter_map(move |(mount, dir)| {
            let below = real.strip_prefix(dir).ok()?.to_string_lossy();
            Some(if below.is_empty() { mount.clone() } else { path::join(mount, &below) })
        })
    })
}
