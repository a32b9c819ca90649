//! One reading of a workspace's surroundings.

use std::path::Path;
use std::sync::Arc;

use rustix::fs::CWD;

use super::{Doorway, Failure, Outside, State};
use crate::door::Threshold;
use crate::door::config_text::{digest, policy_text, read_text};
use crate::door::ground::HostDir;
use crate::door::local::{Local, Site, Weight};
use crate::door::probe::{Aspect, Probes};
use crate::door::root::{self, Root};
use crate::door::scope::Relocated;
use crate::ignore::{IgnoreList, IgnoreStack, Rank};
use crate::pattern::Expansion;
use crate::policy::{Defaults, FILE_NAME, OperatorFile, RuleList, Rules, listed_patterns};
use crate::{Error, FsAccess, Kind, OpenError, Verdict, limits, path};

/// The surroundings as they now are, and the probes that tell when they change.
pub(super) fn load(doorway: &Doorway, state: &mut State) -> Result<(Outside, Probes), Failure> {
    let mut load = Load { doorway, probes: Probes::default(), policies: Vec::new(), policy_digest: 0 };
    let root = load.root(state.latest.as_deref())?;
    let operator_ignore = load.operator_policy(&root.path, state)?;
    let above = load.above(&root.path)?;
    let (mut ignore, ignore_digest) = inherited_ignore(&root.path, &above);
    operator_ignore.iter().for_each(|list| ignore.push(list));
    load.policies.extend(doorway.settings.hooks.iter().cloned());
    let loaded = Outside {
        root,
        notices: doorway.notices.clone(),
        threshold: Threshold::root(
            load.policies,
            ignore,
            above.iter().map(|local| local.weight).fold(Weight::default(), Weight::plus),
        ),
        has_oversized_ignore_file: above.iter().any(|local| local.has_oversized_ignore_file),
        policy_digest: load.policy_digest,
        ignore_digest,
    };
    Ok((loaded, load.probes))
}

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
        self.probes.record(path.into(), Aspect::Itself);
        let root = Root::open(path, self.doorway.settings.portable).or_else(|cause| {
            let why = OpenError::Root(format!("the root {} cannot be opened: {cause}", path.display()));
            let moved = latest.and_then(|latest| latest.root.follow()).ok_or(Failure::Operator(why))?;
            self.probes.record(moved.path.clone(), Aspect::Itself);
            Ok::<_, Failure>(moved)
        })?;
        Ok(root)
    }

    fn operator_text(&mut self, file: &Path) -> Result<(String, String), String> {
        self.probes.record(file.into(), Aspect::Target);
        let origin = file.display().to_string();
        let real = file.canonicalize().map_err(|cause| format!("{origin} cannot be read: {cause}"))?;
        let read = read_text(CWD, &real, limits::CONFIG_BYTES.value);
        let text = policy_text(&origin, read.map(|(text, _)| text))?;
        self.policy_digest = digest(self.policy_digest, &text);
        Ok((origin, text))
    }

    /// Adds the flags, the operator's files and the defaults. Returns the operator's ignore list.
    fn operator_policy(
        &mut self,
        root: &Path,
        state: &mut State,
    ) -> Result<Option<Arc<IgnoreList>>, Failure> {
        let Doorway { settings, spellings, notices, .. } = self.doorway;
        let spellings = [root.into(), spellings[1].clone()];
        let mut ground = HostDir::new(&spellings, notices);
        let (hide, deny) = (("--hide", &*settings.hide), ("--deny", &*settings.deny));
        let flags = Rules::parse(hide, deny, &mut ground, &mut Expansion::default())?;
        let mut allowed = vec![RuleList::allowing("--allow", &settings.allow, &mut ground)?];
        let (mut rules, mut ignore) = (Rules::new(), None);
        if let Some(file) = &settings.config {
            let (origin, text) = self.operator_text(file)?;
            let config = OperatorFile::parse(&origin, &text)?;
            let ignored;
            (rules, ignored) = config.shared().compile(&origin, &mut ground, &mut Expansion::default())?;
            allowed.push(RuleList::allowing(&origin, &config.allow, &mut ground)?);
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
            rules.add(
                Verdict::Hide,
                (&origin, &listed_patterns(&text)),
                &mut ground,
                &mut Expansion::default(),
            )?;
        }
        let own = settings.hide_from.iter().chain(&settings.config).chain(&settings.own_files);
        let own: Vec<String> = own.flat_map(|file| root::places_under(root, file)).collect();
        self.policy_digest = digest(self.policy_digest, &own);
        self.probes.append(ground.probes);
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
        let listed = [flags, rules].into_iter().filter(|rules| !rules.is_empty());
        self.policies.extend(listed.map(|rules| Arc::new(rules) as _));
        Ok(ignore)
    }

    /// Reads the directories above the root, nearest first, and adds their policies.
    fn above(&mut self, root: &Path) -> Result<Vec<Local>, Failure> {
        let mut is_repository = |dir: &Path| self.probes.record(dir.join(".git"), Aspect::Itself).is_some();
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
