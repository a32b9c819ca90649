//! All that bears on a workspace from outside: where its root is, the operator's rules, and the
//! configuration above the root. It is checked before each query, and read again if it changed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::fs::CWD;

use super::Threshold;
use super::local::{self, Local, Site, Weight, digest};
use super::probe::Probes;
use super::root::{self, HostDir, Root};
use super::scope::Relocated;
use crate::ignore::{IgnoreList, IgnoreStack, Rank};
use crate::pattern::{Expansion, Folding, Rule};
use crate::policy::{Defaults, FILE_NAME, OperatorFile, RuleList, Rules};
use crate::{Error, FsAccess, Kind, OpenError, Verdict, limits, path};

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
    flags: Arc<Rules>,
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
        let notices = Arc::new(Notices::default());
        let mut ground = HostDir { spellings: &spellings, notices: &notices, probes: &mut Probes::default() };
        let mut list = |flag, rules| {
            RuleList::parse(flag, rules, Folding::Caseless, Some(&mut ground)).map_err(OpenError::Policy)
        };
        let flags =
            Rules::new().hiding(list("--hide", &settings.hide)?).denying(list("--deny", &settings.deny)?);
        list("--allow", &settings.allow)?;
        let doorway = Self { settings, spellings, flags: Arc::new(flags), notices, state: Mutex::default() };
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
        let mut ground =
            HostDir { spellings: &self.spellings, notices: &self.notices, probes: &mut Probes::default() };
        let mut list = |origin, rules| {
            RuleList::parse(origin, rules, Folding::Caseless, Some(&mut ground)).map_err(OpenError::Policy)
        };
        Ok(Rules::new()
            .hiding(list("a view's hide rules", hide)?)
            .denying(list("a view's deny rules", deny)?))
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
        let mut load =
            Load { doorway: self, probes: Probes::default(), policies: Vec::new(), policy_digest: 0 };
        let root = load.root(state.latest.as_deref())?;
        let operator_ignore = load.operator_policy(&root.path, state)?;
        let above = load.above(&root.path)?;
        let (mut ignore, ignore_digest) = inherited_ignore(&root.path, &above);
        operator_ignore.iter().for_each(|list| ignore.push(list));
        load.policies.extend(self.settings.hooks.iter().cloned());
        let loaded = Outside {
            root,
            notices: self.notices.clone(),
            threshold: Threshold::root(
                load.policies,
                ignore,
                above.iter().map(|local| local.weight).fold(Weight::default(), Weight::plus),
            ),
            has_oversized_ignore_file: above.iter().any(|local| local.has_oversized_ignore_file),
            policy_digest: load.policy_digest,
            ignore_digest,
        };
        let digests = |outside: &Outside| (outside.policy_digest, outside.ignore_digest);
        let same =
            state.latest.take().filter(|old| old.has_same_root(&loaded) && digests(old) == digests(&loaded));
        state.probes = Some(load.probes);
        Ok(state.latest.insert(same.unwrap_or_else(|| Arc::new(loaded))).clone())
    }
}

/// One reading of the surroundings.
struct Load<'a> {
    doorway: &'a Doorway,
    probes: Probes,
    policies: Vec<Arc<dyn FsAccess>>,
    policy_digest: u64,
}

impl Load<'_> {
    /// The directory at the root's path or, if there is none now, the one that was there.
    fn root(&mut self, latest: Option<&Outside>) -> Result<Root, Failure> {
        let path = self.doorway.root();
        self.probes.record(path.into(), false);
        let root = Root::open(path, self.doorway.settings.portable).or_else(|cause| {
            let why = OpenError::Root(format!("the root {} cannot be opened: {cause}", path.display()));
            let moved = latest.and_then(|latest| latest.root.follow()).ok_or(Failure::Operator(why))?;
            self.probes.record(moved.path.clone(), false);
            Ok::<_, Failure>(moved)
        })?;
        Ok(root)
    }

    fn operator_text(&mut self, file: &Path) -> Result<(String, String), String> {
        self.probes.record(file.into(), true);
        let origin = file.display().to_string();
        let real = file.canonicalize().map_err(|cause| format!("{origin} cannot be read: {cause}"))?;
        let read = local::read_text(CWD, &real, limits::CONFIG_BYTES.value);
        let text = local::policy_text(&origin, read.map(|(text, _)| text))?;
        self.policy_digest = digest(self.policy_digest, &text);
        Ok((origin, text))
    }

    /// Adds the flags, the operator's files and the defaults. Returns the operator's ignore list.
    fn operator_policy(
        &mut self,
        root: &Path,
        state: &mut State,
    ) -> Result<Option<Arc<IgnoreList>>, Failure> {
        let Doorway { settings, spellings, notices, flags, .. } = self.doorway;
        let spellings = [root.into(), spellings[1].clone()];
        let mut ground = HostDir { spellings: &spellings, notices, probes: &mut Probes::default() };
        let mut allowed = vec![RuleList::parse("--allow", &settings.allow, Folding::Caseless, None)?];
        let (mut rules, mut ignore) = (Rules::new(), None);
        if let Some(file) = &settings.config {
            let (origin, text) = self.operator_text(file)?;
            let config = OperatorFile::parse(&origin, &text)?;
            let ignored;
            (rules, ignored) = config.shared().compile(&origin, &mut ground, &mut Expansion::default())?;
            allowed.push(RuleList::parse(&origin, &config.allow, Folding::Caseless, Some(&mut ground))?);
            ignore = Some(Arc::new(IgnoreList { rank: Rank::Operator, origin, patterns: ignored.patterns }));
            state.limits = config.limits;
        }
        for file in &settings.hide_from {
            let (origin, text) = self.operator_text(file)?;
            if !text.is_empty() {
                state.filled.insert(file.clone());
            } else if state.filled.contains(file) {
                Err(format!(
                    "{origin} has become empty, as in the middle of a save; a comment line clears it"
                ))?;
            }
            // A stray tab or a bare carriage return would leave a rule that matches nothing.
            let text = text.replace("\r\n", "\n").replace('\r', "\n");
            let lines = Rule::lines(&text).map(|(_, line)| trim_blanks(line)).filter(|line| !line.is_empty());
            let lines = lines.filter(|line| !line.starts_with('#'));
            rules = rules.hiding(RuleList::parse(origin, lines, Folding::Caseless, Some(&mut ground))?);
        }
        let own = settings.hide_from.iter().chain(&settings.config).chain(&settings.own_files);
        let own: Vec<String> = own.flat_map(|file| root::places_under(root, file)).collect();
        self.policy_digest = digest(self.policy_digest, &own);
        let defaults = Defaults::new(allowed, own);
        if let Some(name) = root
            .iter()
            .map(|name| name.to_string_lossy())
            .find(|name| defaults.denying(name, Kind::Dir).is_some())
        {
            let why =
                format!("the root lies in `{name}`, which is denied by default; `--allow {name}` lifts that");
            return Err(Failure::Operator(OpenError::Root(why)));
        }
        defaults.futile_allowances().for_each(|warning| notices.warn(warning));
        self.policies.push(Arc::new(defaults));
        let listed = [flags.clone(), Arc::new(rules)].into_iter().filter(|rules| !rules.is_empty());
        self.policies.extend(listed.map(|rules| rules as _));
        Ok(ignore)
    }

    /// Reads the directories above the root, nearest first, and adds their policies.
    fn above(&mut self, root: &Path) -> Result<Vec<Local>, Failure> {
        let mut is_repository = |dir: &Path| self.probes.record(dir.join(".git"), false).is_some();
        let repository_depth = root.ancestors().position(&mut is_repository).unwrap_or(0);
        let (mut above, mut weight) = (Vec::new(), Weight::default());
        for (height, dir) in root.ancestors().enumerate().skip(1) {
            let site = Site::above_root(dir, &self.doorway.notices);
            let mut local = Local::read(site, height <= repository_depth, weight)
                .map_err(|_| Failure::Workspace(Outside::broken_policy()))?;
            weight = weight.plus(local.weight);
            self.probes.append(std::mem::take(&mut local.probes));
            if let Some(rules) = local.rules.clone() {
                let to_root = root.strip_prefix(dir).unwrap_or(root).to_string_lossy().into_owned();
                admit_root(&rules, &to_root).map_err(Failure::Workspace)?;
                self.policy_digest = digest(self.policy_digest, (local.policy_digest, &to_root));
                self.policies.push(Arc::new(Relocated { rules, to_root, own_length: 0 }));
            }
            above.push(local);
        }
        Ok(above)
    }
}

fn trim_blanks(line: &str) -> &str {
    if line.ends_with("\\ ") { line.trim_start() } else { line.trim() }
}

/// A `cd` loses no rule, not even one on the directory that it enters.
fn admit_root(rules: &Rules, to_root: &str) -> Result<(), Error> {
    for dir in path::ancestry(to_root) {
        if !matches!(rules.check(dir, Kind::Dir), Ok(Verdict::Allow)) {
            let reason = format!("a {FILE_NAME} above the root covers the root itself");
            return Err(Error::AccessDenied { path: ".".into(), reason });
        }
    }
    Ok(())
}

/// The ignore lists above the root, as they stand in it, and their digest.
fn inherited_ignore(root: &Path, above: &[Local]) -> (IgnoreStack, u64) {
    let (mut configured, mut files) = (IgnoreStack::default(), IgnoreStack::default());
    let (mut root_is_ignored, mut all) = (false, 0);
    for (local, name) in above.iter().rev().zip(root.iter().skip(1)) {
        let name = name.to_string_lossy();
        for list in &local.ignore_lists {
            if list.rank == Rank::Config { configured.push(list) } else { files.push(list) }
        }
        root_is_ignored |= files.deciding(&name, true).is_some_and(|(_, rule)| !rule.negated);
        (configured, files) = (configured.enter(&name), files.enter(&name));
        all = digest(all, (local.policy_digest, local.ignore_digest));
    }
    (if root_is_ignored { configured } else { configured.merged(files) }, all)
}
