//! What is in force in a directory, and the permits that lead out of it.
//!
//! A [`Scope`] is the policy and the ignore rules among one directory's entries. It is made by entering
//! the directory with a [`DirPermit`], which carries all that the directory inherits. The permit for a
//! mount's top comes from the root configuration. Every other permit, and every [`FilePermit`], comes
//! from an entry that a scope has judged and allowed; see [`JudgedDir`].

mod judged;

use std::sync::Arc;

pub(super) use judged::{DirEntry, Judged, JudgedDir};

use super::config::{DirConfig, Weight, WhatToRead, digest, stable_digest};
use super::policy::{Allowances, IgnoreStack, IgnoreStatus, Relative, UnlessAllowed};
use super::store::{Identity, Stamp};
use crate::{Error, FsAccess, Kind, Verdict, hook, path};

/// The cost of asking the operator's policies about one name, in the units of [`crate::cancel::PacedCancel`].
const BASE_COST: usize = 256;

pub(super) type Policies = Arc<[Arc<dyn FsAccess>]>;

/// A directory as it was when its policy was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct DirId {
    /// Which of the workspace's mounts it lies in.
    pub(super) mount: usize,
    pub(super) identity: Identity,
    /// Stands for every policy file from the top of its mount down to it.
    pub(super) policy_digest: u64,
}

/// Permission to read one entry that is not a directory.
#[derive(Clone, Debug)]
pub(super) struct FilePermit {
    path: String,
    kind: Kind,
    dir: DirId,
}

impl FilePermit {
    #[inline]
    pub(super) fn path(&self) -> &str {
        &self.path
    }

    pub(super) fn into_path(self) -> String {
        self.path
    }

    pub(super) fn kind(&self) -> Kind {
        self.kind
    }

    /// The directory whose policy allowed it.
    pub(super) fn dir(&self) -> DirId {
        self.dir
    }
}

/// What the top of a mount inherits.
pub(super) struct MountTop {
    pub(super) mount: usize,
    pub(super) name: String,
    pub(super) policies: Policies,
    pub(super) allowances: Arc<Allowances>,
    pub(super) reads_policy_files: bool,
    pub(super) ignore: IgnoreStack,
    pub(super) git_ignores_case: bool,
    pub(super) config_weight: Weight,
    pub(super) rules_digest: Option<u64>,
}

/// The named mounts, which stand among the root's entries but inherit nothing from its files.
pub(super) struct NamedMounts {
    pub(super) permits: Vec<DirPermit>,
    /// The operator's rules and hooks, which alone judge a mount's name.
    pub(super) policies: Policies,
}

/// Permission to enter one directory, with all that it inherits.
#[derive(Clone)]
pub(super) struct DirPermit {
    path: String,
    depth: usize,
    mount: usize,
    /// The directory whose policy allowed it. None for the top of a mount.
    parent: Option<DirId>,
    policies: Policies,
    policy_cost: usize,
    allowances: Arc<Allowances>,
    reads_policy_files: bool,
    /// None where the ignore rules are off.
    ignore: Option<IgnoreStack>,
    ignore_status: IgnoreStatus,
    git_ignores_case: bool,
    config_weight: Weight,
    /// See [`Scope::rules_digest`].
    rules_digest: Option<u64>,
    /// Only the root has any.
    named_mounts: Option<Arc<NamedMounts>>,
}

impl DirPermit {
    pub(super) fn for_mount(top: MountTop, named_mounts: Option<NamedMounts>) -> Self {
        Self {
            depth: usize::from(!top.name.is_empty()),
            path: top.name,
            mount: top.mount,
            parent: None,
            policies: top.policies,
            policy_cost: BASE_COST,
            allowances: top.allowances,
            reads_policy_files: top.reads_policy_files,
            ignore: Some(top.ignore),
            ignore_status: IgnoreStatus::Kept,
            git_ignores_case: top.git_ignores_case,
            config_weight: top.config_weight,
            rules_digest: top.rules_digest,
            named_mounts: named_mounts.map(Arc::new),
        }
    }

    /// Spares a query that disregards ignore files the reading of them.
    pub(super) fn without_ignore_rules(self) -> Self {
        Self { ignore: None, ..self }
    }

    /// A permit for whatever directory has this path by then, only to see what its policy files say.
    pub(super) fn for_policy_files(self) -> Self {
        Self { parent: None, config_weight: Weight::default(), ..self.without_ignore_rules() }
    }

    pub(super) fn path(&self) -> &str {
        &self.path
    }

    pub(super) fn depth(&self) -> usize {
        self.depth
    }

    pub(super) fn mount(&self) -> usize {
        self.mount
    }

    pub(super) fn parent(&self) -> Option<DirId> {
        self.parent
    }

    pub(super) fn what_to_read(&self) -> WhatToRead {
        WhatToRead {
            policy_files: self.reads_policy_files,
            ignore_files: self.ignore.is_some(),
            git_ignores_case: self.git_ignores_case,
            inherited: self.config_weight,
        }
    }

    /// The scope of the directory, once it has been opened and its own configuration read.
    pub(super) fn into_scope(mut self, identity: Identity, config: Arc<DirConfig>) -> Scope {
        let mut policy_digest = self.parent.map_or(0, |parent| parent.policy_digest);
        if config.policy_digest != 0 {
            policy_digest = digest(policy_digest, (self.depth, config.policy_digest));
            let own = policies_of(&config, &self.path, "", &self.allowances);
            self.policies = self.policies.iter().cloned().chain(own).collect();
            self.policy_cost += config.rules.iter().map(|rules| rules.cost()).sum::<usize>()
                + config.assistant_rules.iter().map(|rules| rules.cost()).sum::<usize>();
        }
        if config.stable_digest != 0 {
            let own = (self.depth, config.stable_digest);
            self.rules_digest = self.rules_digest.map(|inherited| stable_digest(inherited, own));
        }
        if config.is_cache && self.ignore_status == IgnoreStatus::Unlisted {
            (self.ignore_status, self.ignore) = (IgnoreStatus::Ignored, None);
        }
        if let Some(ignore) = &mut self.ignore {
            config.add_ignore_lists_to(ignore);
        }
        self.git_ignores_case = config.git_ignores_case.unwrap_or(self.git_ignores_case);
        self.config_weight = self.config_weight.plus(config.weight);
        Scope {
            id: DirId { mount: self.mount, identity, policy_digest },
            in_force: self,
            config,
            version: None,
        }
    }
}

/// The policies of one directory's files, for paths under `dir`. See [`Relative`] for `way_down`.
pub(super) fn policies_of(
    config: &DirConfig,
    dir: &str,
    way_down: &str,
    allowances: &Arc<Allowances>,
) -> Vec<Arc<dyn FsAccess>> {
    let rules = config.rules.iter().map(|rules| Relative::to(dir, way_down, rules.clone()));
    let defaults = config.assistant_rules.iter().map(|rules| -> Arc<dyn FsAccess> {
        Arc::new(UnlessAllowed(Relative::to(dir, way_down, rules.clone()), allowances.clone()))
    });
    rules.chain(defaults).collect()
}

/// What only entering a directory shows about whether to walk it.
#[derive(Clone, Copy)]
pub(super) enum WalkObstacle {
    /// It is a cache, or lies in an ignored directory.
    Ignored,
    /// Its ignore file is past the limit.
    UnknownIgnoreRules,
}

/// A directory that was entered: the policies and ignore rules in force among its entries.
#[derive(Clone)]
pub(super) struct Scope {
    id: DirId,
    /// The permit that it was entered with, and its own configuration on top.
    in_force: DirPermit,
    config: Arc<DirConfig>,
    /// The directory's stamp before its configuration was read, if it was entered without a listing and its
    /// store has stamps that show every change of a name.
    pub(super) version: Option<Arc<Stamp>>,
}

impl Scope {
    #[inline]
    pub(super) fn path(&self) -> &str {
        &self.in_force.path
    }

    pub(super) fn id(&self) -> DirId {
        self.id
    }

    /// Stands for every policy and ignore rule in force, in any process. None if a hook has a say as well.
    pub(super) fn rules_digest(&self) -> Option<u64> {
        self.in_force.rules_digest
    }

    /// What the directory's own files say.
    pub(super) fn config(&self) -> &DirConfig {
        &self.config
    }

    /// Whether it is, or lies in, an ignored directory.
    pub(super) fn is_ignored(&self) -> bool {
        self.in_force.ignore_status == IgnoreStatus::Ignored
    }

    /// Why a walk that obeys the ignore rules does not go in, if it does not.
    #[inline]
    pub(super) fn obstacle_to_walks(&self) -> Option<WalkObstacle> {
        match (self.is_ignored(), self.config.has_oversized_ignore_file) {
            (true, _) => Some(WalkObstacle::Ignored),
            (false, true) => Some(WalkObstacle::UnknownIgnoreRules),
            (false, false) => None,
        }
    }

    /// As [`DirPermit::for_policy_files`].
    pub(super) fn permit_for_policy_files(&self) -> DirPermit {
        self.in_force.clone().for_policy_files()
    }

    /// The same directory and configuration, under what it now inherits.
    pub(super) fn under(&self, permit: DirPermit) -> Self {
        permit.into_scope(self.id.identity, self.config.clone())
    }

    /// The names of the mounts that stand among its entries, over any entry of the same name.
    pub(super) fn mount_names(&self) -> impl Iterator<Item = &str> {
        self.in_force.named_mounts.iter().flat_map(|mounts| &mounts.permits).map(DirPermit::path)
    }

    #[inline]
    fn mount_named(&self, name: &str) -> Option<(&DirPermit, &Policies)> {
        let mounts = self.in_force.named_mounts.as_ref()?;
        Some((mounts.permits.iter().find(|permit| permit.path == name)?, &mounts.policies))
    }

    /// The policies that judge the entry `name`.
    #[inline]
    pub(super) fn policies(&self, name: &str) -> &Policies {
        self.mount_named(name).map_or(&self.in_force.policies, |(_, policies)| policies)
    }

    /// The strictest verdict of the workspace's policies on the entry `name`, whose path is `path`.
    fn verdict(&self, name: &str, path: &str, kind: Kind) -> Result<Verdict, Error> {
        let mut verdict = Verdict::Allow;
        for policy in self.policies(name).iter() {
            verdict.tighten(hook::ask(&**policy, path, kind)?);
            if matches!(verdict, Verdict::Hide) {
                break;
            }
        }
        Ok(verdict)
    }

    /// How the ignore rules take the entry `name`, whether or not it exists.
    pub(super) fn ignore_status(&self, name: &str, kind: Kind) -> IgnoreStatus {
        match &self.in_force.ignore {
            Some(ignore) if self.mount_named(name).is_none() => ignore.status(name, kind == Kind::Dir),
            _ => IgnoreStatus::Unlisted,
        }
    }

    /// Names the rule that ignores an entry.
    pub(super) fn explain_ignore(&self, name: &str, kind: Kind) -> String {
        match self.in_force.ignore.as_ref().and_then(|ignore| ignore.deciding(name, kind == Kind::Dir)) {
            Some((list, rule)) => format!("`{}` in {}", rule.text, list.origin),
            None => "the built-in list".into(),
        }
    }

    /// The worst cost of judging one name, in the units of [`crate::cancel::PacedCancel`].
    fn cost(&self) -> usize {
        let DirPermit { policy_cost, path, ignore, .. } = &self.in_force;
        policy_cost + path.len() + ignore.as_ref().map_or(0, IgnoreStack::cost)
    }

    /// Only for a subdirectory that this scope has allowed.
    fn subdirectory_permit(&self, name: &str, status: IgnoreStatus) -> DirPermit {
        let here = &self.in_force;
        if let Some((mount, _)) = self.mount_named(name) {
            return if here.ignore.is_some() { mount.clone() } else { mount.clone().without_ignore_rules() };
        }
        let ignore_status = if self.is_ignored() { IgnoreStatus::Ignored } else { status };
        let ignore = here.ignore.as_ref().filter(|_| ignore_status != IgnoreStatus::Ignored);
        DirPermit {
            path: path::join(&here.path, name),
            depth: here.depth + 1,
            parent: Some(self.id),
            policies: here.policies.clone(),
            allowances: here.allowances.clone(),
            ignore: ignore.map(|ignore| ignore.enter(name)),
            ignore_status,
            named_mounts: None,
            ..*here
        }
    }
}
