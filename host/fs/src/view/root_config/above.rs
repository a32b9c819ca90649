//! The configuration in the directories above a root or a mount.
//!
//! Serving a subdirectory must lose no rule. So every policy file above it applies, and so do the ignore
//! files of the repository that it lies in.

use std::path::Path;
use std::sync::Arc;

use crate::fault::Fault;
use crate::view::config::{ConfigFiles, DirConfig, Warnings, Weight, WhatToRead, digest, stable_digest};
use crate::view::policy::{Allowances, FILE_NAME, IgnoreStack, Rank};
use crate::view::scope::policies_of;
use crate::view::store::{Aspect, Probes};
use crate::{FsAccess, Kind, Verdict, path};

/// What a directory inherits from above.
#[derive(Default)]
pub(super) struct Inherited {
    pub(super) policies: Vec<Arc<dyn FsAccess>>,
    pub(super) ignore: IgnoreStack,
    pub(super) git_ignores_case: bool,
    pub(super) has_oversized_ignore_file: bool,
    pub(super) weight: Weight,
    pub(super) policy_digest: u64,
    pub(super) ignore_digest: u64,
    pub(super) stable_digest: u64,
}

/// Reads what lies above `top`, which the workspace shows as `mount`. It fails if that denies `top` itself.
pub(super) fn read_above(
    top: &Path,
    mount: &str,
    allowances: &Arc<Allowances>,
    warnings: &Warnings,
    probes: &mut Probes,
) -> Result<Inherited, Fault> {
    let is_repository = |dir: &Path| probes.record(dir.join(".git"), Aspect::Itself).is_some();
    let repository_height = top.ancestors().position(is_repository).unwrap_or(0);
    let (mut inherited, mut configs) = (Inherited::default(), Vec::new());
    let from_the_top = top.ancestors().enumerate().skip(1).collect::<Vec<_>>().into_iter().rev();
    for (height, dir) in from_the_top {
        let what = WhatToRead {
            policy_files: true,
            ignore_files: height <= repository_height,
            git_ignores_case: inherited.git_ignores_case,
            inherited: inherited.weight,
        };
        let mut files = ConfigFiles::above_root(dir);
        let config = DirConfig::read(&mut files, what, warnings);
        // A broken file is probed too, or mending it would go unnoticed.
        probes.append(files.into_probes());
        let mut config = config?;
        probes.append(std::mem::take(&mut config.probes));

        let way_down = top.strip_prefix(dir).unwrap_or(top).to_string_lossy();
        admit_top(&config, &way_down, allowances)?;
        inherited.policies.extend(policies_of(&config, mount, &way_down, allowances));
        if config.policy_digest != 0 {
            inherited.policy_digest = digest(inherited.policy_digest, (config.policy_digest, &way_down));
        }
        inherited.ignore_digest = digest(inherited.ignore_digest, config.ignore_digest);
        inherited.stable_digest = stable_digest(inherited.stable_digest, (config.stable_digest, &way_down));
        inherited.weight = inherited.weight.plus(config.weight);
        inherited.git_ignores_case = config.git_ignores_case.unwrap_or(inherited.git_ignores_case);
        inherited.has_oversized_ignore_file |= config.has_oversized_ignore_file;
        configs.push(config);
    }
    inherited.ignore = ignore_lists_at(top, &configs);
    Ok(inherited)
}

/// Fails if a directory's files cover any directory on the way down from it.
fn admit_top(config: &DirConfig, way_down: &str, allowances: &Allowances) -> Result<(), Fault> {
    for dir in path::ancestry(way_down) {
        if config.rules.iter().any(|rules| !matches!(rules.check(dir, Kind::Dir), Ok(Verdict::Allow))) {
            return Err(Fault::Denied(format!("a {FILE_NAME} above the root covers the root itself").into()));
        }
        for rules in
            config.assistant_rules.iter().filter(|_| !allowances.cover(path::split(dir).1, Kind::Dir))
        {
            if let Ok(Verdict::Deny(reason)) = rules.check(dir, Kind::Dir) {
                return Err(Fault::Denied(reason));
            }
        }
    }
    Ok(())
}

/// The ignore lists of the directories above `top`, as they stand in it. Ignore files that ignore `top`
/// itself are left out, since it was asked for by name.
fn ignore_lists_at(top: &Path, from_the_top: &[DirConfig]) -> IgnoreStack {
    let (mut configured, mut files) = (IgnoreStack::default(), IgnoreStack::default());
    let mut top_is_ignored = false;
    for (config, name) in from_the_top.iter().zip(top.iter().skip(1)) {
        let name = name.to_string_lossy();
        for list in &config.ignore_lists {
            if list.rank == Rank::Config { configured.push(list) } else { files.push(list) }
        }
        top_is_ignored |= files.deciding(&name, true).is_some_and(|(_, rule)| !rule.negated);
        (configured, files) = (configured.enter(&name), files.enter(&name));
    }
    if top_is_ignored { configured } else { configured.merged(files) }
}
