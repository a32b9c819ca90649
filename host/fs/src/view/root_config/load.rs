//! One reading of a workspace's surroundings.
//!
//! An error here is the operator's mistake, and stops a start. A fault in the workspace's own files only
//! refuses the mount that they bear on.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::above::{Inherited, read_above};
use super::settings::{HostDirPlan, MountPlan, MountSource, cannot_open, describe};
use super::{
    ConfigMemory, OpenMount, OperatorState, RootConfig, ServedCheckout, Settings, known_kind, workspace_paths,
};
use crate::fault::Fault;
use crate::pattern::Expansion;
use crate::view::config::{HostDir, HostPaths, WorkspaceRuleBase, digest, read_operator_file, stable_digest};
use crate::view::policy::{
    Allowances, AsInCheckout, CheckoutPath, Defaults, IgnoreList, IgnoreStack, OperatorFile, OwnFiles, Rank,
    Relative, RuleList, Rules, UnlessAllowed, listed_patterns,
};
use crate::view::scope::{DirPermit, MountTop, NamedMounts};
use crate::view::store::{Aspect, DiskStore, Probes};
use crate::{FsAccess, OpenError, Verdict, path};

/// The surroundings as they now are, and the probes that tell when they change.
pub(super) fn load(
    settings: &Settings,
    plans: &[MountPlan],
    memory: &Arc<ConfigMemory>,
    earlier: Option<&RootConfig>,
    state: &mut OperatorState,
) -> Result<(RootConfig, Probes), OpenError> {
    let mut loading = Loading {
        settings,
        memory,
        probes: Probes::default(),
        policy_digest: 0,
        ignore_digest: 0,
        stable_digest: 0,
    };
    let opened = plans.iter().enumerate().map(|(at, plan)| {
        let earlier = earlier.map(|all| &all.mounts[at]);
        loading.open_mount(plan, earlier).or_else(|error| {
            // A named mount that goes away leaves the others to be served.
            let Some(earlier) = earlier.filter(|_| at > 0) else { return Err(error) };
            memory.warnings.warn(error.to_string());
            let refusal = Some(Fault::Unreadable("the mount's directory cannot be opened".into()));
            Ok(OpenMount { refusal, ..earlier.clone() })
        })
    });
    let mut mounts = opened.collect::<Result<Vec<_>, _>>()?;
    refuse_overlaps(&mounts)?;
    let host_paths = host_paths(plans, &mounts);
    let operator = loading.operator_policy(&mounts, &host_paths, state).map_err(OpenError::Policy)?;

    let tops = mounts.iter_mut().enumerate().map(|(at, mount)| loading.mount_top(at, mount, &operator));
    let mut named = tops.collect::<Result<Vec<_>, _>>()?;
    let mut name_policies: Vec<_> = operator.rules.iter().chain(&settings.hooks).cloned().collect();
    // A revision stays tied to a mount whose directory has since been swapped for another release.
    let mut served_checkouts = earlier.map(|earlier| earlier.served_checkouts.clone()).unwrap_or_default();
    for served in find_served_checkouts(&mounts) {
        if !served_checkouts.contains(&served) {
            served_checkouts.push(served);
        }
    }
    for &ServedCheckout { revision, served, ref path } in &served_checkouts {
        let as_in_checkout = |policy: &Arc<dyn FsAccess>| -> Arc<dyn FsAccess> {
            Arc::new(AsInCheckout { policy: policy.clone(), paths: vec![path.clone()] })
        };
        let policies: Vec<_> = named[served].policies.iter().map(as_in_checkout).collect();
        named[revision].policies = named[revision].policies.iter().chain(&policies).cloned().collect();
        name_policies.extend(operator.rules.iter().chain(&settings.hooks).map(as_in_checkout));
    }
    let root = named.remove(0);
    let named_mounts = (!named.is_empty()).then(|| NamedMounts {
        permits: named.into_iter().map(|top| DirPermit::for_mount(top, None)).collect(),
        policies: name_policies.into(),
    });
    let Loading { probes, policy_digest, ignore_digest, .. } = loading;
    let (allowances, memory) = (operator.allowances, memory.clone());
    let root_permit = DirPermit::for_mount(root, named_mounts);
    Ok((
        RootConfig {
            mounts,
            host_paths,
            served_checkouts,
            allowances,
            extractors: settings.extractors.clone(),
            memory,
            root_permit,
            policy_digest,
            ignore_digest,
        },
        probes,
    ))
}

struct Loading<'a> {
    settings: &'a Settings,
    memory: &'a ConfigMemory,
    probes: Probes,
    policy_digest: u64,
    ignore_digest: u64,
    /// Of the operator's rules.
    stable_digest: u64,
}

/// What the operator's settings and files come to. Every mount obeys it.
struct OperatorPolicy {
    rules: Vec<Arc<dyn FsAccess>>,
    allowances: Arc<Allowances>,
    own_files: Arc<[String]>,
    ignore: IgnoreStack,
}

impl Loading<'_> {
    fn open_mount(&mut self, plan: &MountPlan, earlier: Option<&OpenMount>) -> Result<OpenMount, OpenError> {
        let mut open = |dir: &HostDirPlan, earlier: Option<&Arc<DiskStore>>| {
            self.open_dir(dir, earlier.map(|disk| &**disk))
                .map_err(|cause| cannot_open(&plan.name, &dir.given, &cause))
        };
        let (store, disk) = match &plan.source {
            MountSource::Store(store) => (store.clone(), None),
            MountSource::Dir(dir) => {
                let disk = open(dir, earlier.and_then(|earlier| earlier.disk.as_ref()))?;
                (disk.clone() as _, Some(disk))
            }
        };
        let checkouts = plan.checkouts.iter().enumerate();
        let checkouts = checkouts.map(|(at, dir)| open(dir, earlier.map(|earlier| &earlier.checkouts[at])));
        let (name, checkouts) = (plan.name.clone(), checkouts.collect::<Result<_, _>>()?);
        Ok(OpenMount { name, store, disk, checkouts, refusal: None, has_oversized_ignore_file: false })
    }

    /// The directory that the name stands for or, if there is none now, the one that it stood for.
    fn open_dir(
        &mut self,
        dir: &HostDirPlan,
        earlier: Option<&DiskStore>,
    ) -> std::io::Result<Arc<DiskStore>> {
        self.probes.record(dir.given.clone(), Aspect::Target);
        let opened = dir.real_path().and_then(|real| {
            // A directory that is moved while a link follows it has other files above it.
            if real != dir.given {
                self.probes.record(real.clone(), Aspect::Itself);
            }
            DiskStore::open(&real, self.settings.portable)
        });
        let opened = opened.or_else(|cause| {
            let moved = earlier.and_then(DiskStore::follow_move).ok_or(cause)?;
            self.probes.record(moved.path().into(), Aspect::Itself);
            std::io::Result::Ok(moved)
        });
        opened.map(Arc::new)
    }

    fn operator_text(&mut self, file: &Path) -> Result<(String, String), String> {
        self.probes.record(file.into(), Aspect::Target);
        let text = read_operator_file(file)?;
        self.policy_digest = digest(self.policy_digest, &text);
        self.stable_digest = stable_digest(self.stable_digest, (file, &text));
        Ok((file.display().to_string(), text))
    }

    fn operator_policy(
        &mut self,
        mounts: &[OpenMount],
        host_paths: &HostPaths,
        state: &mut OperatorState,
    ) -> Result<OperatorPolicy, String> {
        let (settings, warnings) = (self.settings, &self.memory.warnings);
        let in_store = &mut |path: &str| known_kind(mounts, path);
        let mut base = WorkspaceRuleBase::new(host_paths, "", warnings, in_store);
        let (hide, deny) = ((settings.names.hide, &*settings.hide), (settings.names.deny, &*settings.deny));
        let given = Rules::parse(hide, deny, &mut base, &mut Expansion::default())?;
        let mut allowed = vec![RuleList::allowing(settings.names.allow, &settings.allow, &mut base)?];
        let (mut from_files, mut ignore) = (Rules::new(), IgnoreStack::default());
        if let Some(file) = &settings.config {
            let (origin, text) = self.operator_text(file)?;
            let config = OperatorFile::parse(&origin, &text)?;
            let ignored;
            (from_files, ignored) = config.shared().compile(&origin, &mut base, &mut Expansion::default())?;
            allowed.push(RuleList::allowing(&origin, &config.allow, &mut base)?);
            ignore.push(&Arc::new(IgnoreList { rank: Rank::Operator, origin, patterns: ignored.patterns }));
            state.limits = config.limits;
        }
        for file in &settings.hide_from {
            let (origin, text) = self.operator_text(file)?;
            if !text.is_empty() {
                state.filled_lists.insert(file.clone());
            } else if state.filled_lists.contains(file) {
                return Err(format!(
                    "{origin} has become empty, as in the middle of a save; a comment line clears it"
                ));
            }
            from_files.add(
                Verdict::Hide,
                (&origin, &listed_patterns(&text)),
                &mut base,
                &mut Expansion::default(),
            )?;
        }
        self.probes.append(base.probes);

        let own_files = settings.hide_from.iter().chain(&settings.config).chain(&settings.own_files);
        let own_files: Arc<[String]> = own_files.flat_map(|file| workspace_paths(mounts, file)).collect();
        self.policy_digest =
            digest(self.policy_digest, (&own_files, given.readings(), from_files.readings()));
        let lists = (&settings.hide, &settings.deny, &settings.allow, settings.ignores_policy_files);
        self.stable_digest =
            stable_digest(self.stable_digest, (lists, &own_files, given.readings(), from_files.readings()));
        allowed.retain(|list| !list.patterns.is_empty());
        let allowances = Arc::new(Allowances { lists: allowed, setting: settings.names.allow });
        allowances.futile().for_each(|warning| warnings.warn(warning));
        let rules = [given, from_files].into_iter().filter(|rules| !rules.is_empty());
        Ok(OperatorPolicy {
            rules: rules.map(|rules| Arc::new(rules) as _).collect(),
            allowances,
            own_files,
            ignore,
        })
    }

    /// All that is in force at the top of one mount. It notes in `mount` what the files above it say.
    fn mount_top(
        &mut self,
        at: usize,
        mount: &mut OpenMount,
        operator: &OperatorPolicy,
    ) -> Result<MountTop, OpenError> {
        let OperatorPolicy { allowances, .. } = operator;
        // A revision lies where its checkout does.
        let host_dirs: Vec<PathBuf> = mount.host_dirs().map(|dir| dir.path().into()).collect();
        let defaults = Defaults::new(host_dirs.first().map(|dir| &**dir));
        if let Some(name) = defaults.denied_host_dir(allowances) {
            let what = if at == 0 { "the root".into() } else { format!("the mount `{}`", mount.name) };
            let allow = allowances.setting;
            return Err(OpenError::Root(format!(
                "{what} lies in `{name}`, which is denied by default; `{allow} {name}` lifts that"
            )));
        }
        let mut each_above = host_dirs
            .iter()
            .map(|top| read_above(top, &mount.name, allowances, &self.memory.warnings, &mut self.probes));
        let first = each_above.next().unwrap_or_else(|| Ok(Inherited::default()));
        let above = first.and_then(|first| {
            each_above.try_fold(first, |mut above, other| {
                let other = other?;
                above.policies.extend(other.policies);
                above.policy_digest = digest(above.policy_digest, other.policy_digest);
                Ok(above)
            })
        });
        mount.refusal = mount.refusal.take().or(above.as_ref().err().cloned());
        let above = above.unwrap_or_default();
        mount.has_oversized_ignore_file = above.has_oversized_ignore_file;
        self.policy_digest =
            digest(self.policy_digest, (above.policy_digest, format!("{:?}", mount.refusal)));
        self.ignore_digest = digest(self.ignore_digest, above.ignore_digest);

        let reads_policy_files = !self.settings.ignores_policy_files;
        let built_in: [Arc<dyn FsAccess>; 2] = [
            Arc::new(OwnFiles { paths: operator.own_files.clone(), hides_policy_files: reads_policy_files }),
            Arc::new(UnlessAllowed(Relative::to(&mount.name, "", Arc::new(defaults)), allowances.clone())),
        ];
        let policies =
            built_in.iter().chain(&operator.rules).chain(&above.policies).chain(&self.settings.hooks);
        let ignore = if at == 0 { operator.ignore.clone() } else { operator.ignore.enter(&mount.name) };
        Ok(MountTop {
            mount: at,
            name: mount.name.clone(),
            policies: policies.cloned().collect(),
            allowances: allowances.clone(),
            reads_policy_files,
            ignore: ignore.merged(above.ignore),
            git_ignores_case: above.git_ignores_case,
            config_weight: above.weight,
            // A hook can say anything, and a revision also obeys the mounts that serve its checkout.
            rules_digest: (self.settings.hooks.is_empty() && mount.checkouts.is_empty())
                .then(|| stable_digest(self.stable_digest, above.stable_digest)),
        })
    }
}

fn host_paths(plans: &[MountPlan], mounts: &[OpenMount]) -> HostPaths {
    let dir = |(plan, mount): (&MountPlan, &OpenMount)| {
        let spellings = match (&plan.source, mount.host_top()) {
            (MountSource::Dir(dir), Some(top)) => vec![top.into(), dir.given.clone()],
            _ => Vec::new(),
        };
        HostDir { mount: mount.name.clone(), spellings }
    };
    HostPaths(plans.iter().zip(mounts).map(dir).collect())
}

fn find_served_checkouts(mounts: &[OpenMount]) -> Vec<ServedCheckout> {
    let under = |mount: &OpenMount, below: &Path| match &*below.to_string_lossy() {
        "" => mount.name.clone(),
        below => path::join(&mount.name, below),
    };
    let mut all = Vec::new();
    let revisions = mounts.iter().enumerate();
    let checkouts =
        revisions.flat_map(|(at, mount)| mount.checkouts.iter().map(move |dir| (at, mount, dir.path())));
    for (revision_at, revision, checkout) in checkouts {
        for (served_at, served) in mounts.iter().enumerate() {
            let Some(top) = served.host_top() else { continue };
            let (in_revision, in_checkout) = match (checkout.strip_prefix(top), top.strip_prefix(checkout)) {
                (Ok(below), _) => (revision.name.clone(), under(served, below)),
                (_, Ok(below)) => (under(revision, below), served.name.clone()),
                _ => continue,
            };
            let path = CheckoutPath { in_revision, in_checkout };
            all.push(ServedCheckout { revision: revision_at, served: served_at, path });
        }
    }
    all
}

/// A file in two mounts would have two names, and a rule on one would not cover the other.
fn refuse_overlaps(mounts: &[OpenMount]) -> Result<(), OpenError> {
    let mut tops: Vec<_> = mounts.iter().filter_map(|mount| Some((mount.host_top()?, &mount.name))).collect();
    tops.sort();
    match tops.array_windows().find(|[(outer, _), (inner, _)]| inner.starts_with(outer)) {
        Some([outer, inner]) => Err(OpenError::Root(format!(
            "{} and {} overlap, so a file would have two names; serve only the first",
            describe(outer.1, outer.0),
            describe(inner.1, inner.0),
        ))),
        None => Ok(()),
    }
}
