//! What every workspace refuses unless the operator says otherwise.
//!
//! Secrets are denied rather than hidden, so that an agent does not recreate a file that it believes
//! missing. Three things make an entry a secret: its name, another assistant's ignore file, and a
//! private key at its start. The operator's [`Allowances`] lift all three alike.

use std::path::Path;
use std::sync::Arc;

use super::secret_names::secret_rule;
use super::{FILE_NAME, RuleList, coverage};
use crate::pattern::Glob;
use crate::{FsAccess, HookError, Kind, Verdict, compressed, path};

const REASON: &str = "secrets and version-control history are denied unless the operator allows them";

/// The entries that the operator has lifted the defaults from.
pub(in crate::view) struct Allowances {
    pub(crate) lists: Vec<RuleList>,
    /// What the operator calls this setting.
    pub(crate) setting: &'static str,
}

impl Allowances {
    pub(crate) fn cover(&self, path: &str, kind: Kind) -> bool {
        self.lists.iter().any(|list| coverage::is_allowing(&list.patterns, path, kind))
    }

    /// Completes the explanation of a default.
    pub(crate) fn advise(&self, cause: &str) -> String {
        format!("{cause}, which {} lifts", self.setting)
    }

    /// A warning for each allowance of something under a directory that stays denied.
    pub(crate) fn futile(&self) -> impl Iterator<Item = String> {
        let stays_denied = |dir: &&str| {
            let (above, name) = path::split(dir);
            secret_rule(name, Kind::Dir, path::names(above).rev()).is_some() && !self.cover(dir, Kind::Dir)
        };
        let rules =
            self.lists.iter().flat_map(|list| list.patterns.rules().iter().map(move |rule| (list, rule)));
        rules.filter(|(_, rule)| !rule.negated).filter_map(move |(list, rule)| {
            let dir = Glob::parse(&rule.text).ok()?.leading_from("").ok()?;
            let denied = path::ancestry(&dir).find(stays_denied)?;
            Some(format!("{} has no effect while `{denied}` is denied; allow that too", list.cite(rule)))
        })
    }
}

/// A default policy, with the operator's allowances lifted from it.
pub(in crate::view) struct UnlessAllowed(pub(crate) Arc<dyn FsAccess>, pub(crate) Arc<Allowances>);

impl FsAccess for UnlessAllowed {
    fn check(&self, path: &str, kind: Kind) -> Result<Verdict, HookError> {
        Ok(match self.0.check(path, kind)? {
            Verdict::Deny(_) if self.1.cover(path, kind) => Verdict::Allow,
            verdict => verdict,
        })
    }

    fn explain(&self, path: &str, kind: Kind) -> String {
        self.1.advise(&self.0.explain(path, kind))
    }
}

/// Denies the entries of one mount whose names are those of secrets.
pub(in crate::view) struct Defaults {
    /// The host's names for the mount's directory and those above it, from the top. With `~/.docker` as
    /// the root, `config.json` is still Docker's.
    host_names: Vec<String>,
    reason: Arc<str>,
}

impl Defaults {
    pub(crate) fn new(host_dir: Option<&Path>) -> Self {
        let names = host_dir.into_iter().flatten().map(|name| name.to_string_lossy().into_owned());
        Self { host_names: names.collect(), reason: REASON.into() }
    }

    /// The name of a denied directory that the mount's own directory is, or lies in.
    pub(crate) fn denied_host_dir(&self, allowances: &Allowances) -> Option<&str> {
        let is_denied = |&(at, name): &(usize, &String)| {
            secret_rule(name, Kind::Dir, self.host_names[..at].iter().rev().map(String::as_str)).is_some()
                && !allowances.cover(name, Kind::Dir)
        };
        self.host_names.iter().enumerate().find(is_denied).map(|(_, name)| name.as_str())
    }

    fn rule(&self, path: &str, kind: Kind) -> Option<&'static str> {
        let (dir, name) = path::split(path);
        let above = path::names(dir).rev().chain(self.host_names.iter().rev().map(String::as_str));
        compressed::with_originals(name).find_map(|name| secret_rule(name, kind, above.clone()))
    }
}

impl FsAccess for Defaults {
    fn check(&self, path: &str, kind: Kind) -> Result<Verdict, HookError> {
        Ok(self.rule(path, kind).map_or(Verdict::Allow, |_| Verdict::Deny(self.reason.clone())))
    }

    fn explain(&self, path: &str, kind: Kind) -> String {
        format!("`{}` in the defaults", self.rule(path, kind).unwrap_or_default())
    }
}

/// Hides transom's own files. No allowance lifts this.
pub(in crate::view) struct OwnFiles {
    /// The operator's files and the cache, where they lie in the workspace.
    pub(crate) paths: Arc<[String]>,
    /// False where `transom.toml` is an ordinary file.
    pub(crate) hides_policy_files: bool,
}

impl OwnFiles {
    fn include(&self, path: &str) -> bool {
        // Every entry comes through here, and the last letter spares most of them the split.
        let is_policy_file = self.hides_policy_files
            && path.ends_with(['l', 'L'])
            && path::split(path).1.eq_ignore_ascii_case(FILE_NAME);
        is_policy_file || self.paths.iter().any(|own| own == path)
    }
}

impl FsAccess for OwnFiles {
    fn check(&self, path: &str, _: Kind) -> Result<Verdict, HookError> {
        let is_own = compressed::with_originals(path).any(|path| self.include(path));
        Ok(if is_own { Verdict::Hide } else { Verdict::Allow })
    }

    fn explain(&self, _: &str, _: Kind) -> String {
        "the rule that transom's own files are hidden".into()
    }
}
