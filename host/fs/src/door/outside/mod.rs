//! All that bears on a workspace from outside: where its root is, the operator's rules, and the
//! configuration above the root. It is checked before each query, and read again if it changed.

mod load;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::Threshold;
use super::config_text::digest;
use super::ground::HostDir;
use super::probe::Probes;
use super::root::{self, Root};
use crate::pattern::Expansion;
use crate::policy::{FILE_NAME, Rules};
use crate::{Error, FsAccess, OpenError};

/// What the operator asked for.
#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub(crate) root: PathBuf,
    pub(crate) hide: Vec<String>,
    pub(crate) deny: Vec<String>,
    pub(crate) allow: Vec<String>,
    pub(crate) hide_from: Vec<PathBuf>,
    pub(crate) config: Option<PathBuf>,
    pub(crate) own_files: Vec<PathBuf>,
    pub(crate) hooks: Vec<Arc<dyn FsAccess>>,
    pub(crate) portable: bool,
}

/// Warnings for the operator. Configuration is read often, and each is given once.
#[derive(Default)]
pub(super) struct Notices(Mutex<HashSet<u64>>);

impl Notices {
    pub(super) fn warn(&self, message: String) {
        let mut given = self.0.lock();
        if given.len() >= 4096 {
            given.clear();
        }
        if given.insert(digest(0, &message)) {
            let lines: Vec<_> = message.lines().map(crate::escape::escaped).collect();
            tracing::warn!("{}", lines.join("\n"));
        }
    }
}

/// The surroundings at one moment. It is replaced only when they differ.
pub(crate) struct Outside {
    pub(super) root: Root,
    pub(super) notices: Arc<Notices>,
    threshold: Threshold,
    /// An ignore file above the root is past the limit.
    pub(crate) has_oversized_ignore_file: bool,
    /// Differs when the policy does.
    pub(crate) policy_digest: u64,
    ignore_digest: u64,
}

impl Outside {
    pub(crate) fn threshold(&self) -> Threshold {
        self.threshold.clone()
    }

    pub(crate) fn root_path(&self) -> &Path {
        &self.root.path
    }

    pub(crate) fn has_same_root(&self, other: &Self) -> bool {
        self.root.identity == other.root.identity && self.root.path == other.root.path
    }

    /// What every query gets while the root's `transom.toml`, or one above it, is broken.
    pub(crate) fn broken_policy() -> Error {
        Error::Other(format!(
            "a {FILE_NAME} in or above the root is broken; the operator's log has the details"
        ))
    }
}

enum Failure {
    /// The operator's mistake, which stops a start.
    Operator(OpenError),
    /// The workspace's, which only fails queries.
    Workspace(Error),
}

impl From<String> for Failure {
    fn from(why: String) -> Self {
        Self::Operator(OpenError::Policy(why))
    }
}

/// Keeps the surroundings current.
pub(crate) struct Doorway {
    settings: Settings,
    /// How the host spells the root: canonically, and as the operator did.
    spellings: [PathBuf; 2],
    notices: Arc<Notices>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    latest: Option<Arc<Outside>>,
    /// None after a failure, so that each query tries again.
    probes: Option<Probes>,
    /// The `--hide-from` files that have held rules.
    filled: HashSet<PathBuf>,
    limits: toml::Table,
}

impl Doorway {
    pub(crate) fn open(mut settings: Settings) -> Result<Self, OpenError> {
        let given = settings.root.clone();
        let unusable =
            |cause| OpenError::Root(format!("the root {} cannot be opened: {cause}", given.display()));
        let spellings =
            [given.canonicalize().map_err(unusable)?, std::path::absolute(&given).map_err(unusable)?];
        for file in settings.hide_from.iter_mut().chain(&mut settings.config).chain(&mut settings.own_files) {
            *file = std::path::absolute(&*file)
                .map_err(|cause| OpenError::Policy(format!("{file:?}: {cause}")))?;
        }
        let doorway = Self { settings, spellings, notices: Arc::default(), state: Mutex::default() };
        match doorway.load(&mut doorway.state.lock()) {
            Err(Failure::Operator(error)) => return Err(error),
            Ok(_) | Err(Failure::Workspace(_)) => {}
        }
        Ok(doorway)
    }

    pub(crate) fn root(&self) -> &Path {
        &self.spellings[0]
    }

    /// Rules for a view, vetted against the root as the workspace's own are.
    pub(crate) fn rules(&self, hide: &[String], deny: &[String]) -> Result<Rules, OpenError> {
        let ground = &mut HostDir::new(&self.spellings, &self.notices);
        let (hide, deny) = (("a view's hide rules", hide), ("a view's deny rules", deny));
        Rules::parse(hide, deny, ground, &mut Expansion::default()).map_err(OpenError::Policy)
    }

    /// What follows the root in a host's absolute path or pattern.
    pub(crate) fn strip_root<'a>(&self, text: &'a str) -> Option<&'a str> {
        root::strip_host_path(&self.spellings, text)
    }

    /// Whether a host file lies under the root, or would if it were made.
    pub(crate) fn contains(&self, file: &Path) -> bool {
        std::path::absolute(file).is_ok_and(|file| !root::places_under(self.root(), &file).is_empty())
    }

    /// The `[limits]` of the operator's configuration.
    pub(crate) fn limits(&self) -> toml::Table {
        self.state.lock().limits.clone()
    }

    pub(crate) fn current(&self) -> Result<Arc<Outside>, Error> {
        let mut state = self.state.lock();
        if let (Some(latest), Some(probes)) = (&state.latest, &state.probes)
            && !probes.may_have_changed()
        {
            return Ok(latest.clone());
        }
        self.load(&mut state).map_err(|failure| match failure {
            Failure::Workspace(error) => error,
            Failure::Operator(error) => {
                self.notices.warn(error.to_string());
                let what = if matches!(error, OpenError::Root(_)) {
                    "workspace's root"
                } else {
                    "operator's policy"
                };
                Error::Other(format!(
                    "the {what} cannot be used as it now is; the operator's log has the details"
                ))
            }
        })
    }

    fn load(&self, state: &mut State) -> Result<Arc<Outside>, Failure> {
        state.probes = None;
        let (loaded, probes) = load::load(self, state)?;
        let digests = |outside: &Outside| (outside.policy_digest, outside.ignore_digest);
        let same =
            state.latest.take().filter(|old| old.has_same_root(&loaded) && digests(old) == digests(&loaded));
        state.probes = Some(probes);
        Ok(state.latest.insert(same.unwrap_or_else(|| Arc::new(loaded))).clone())
    }
}
