//! What is in force in a directory, and the checked entries that come of it.

use std::sync::Arc;

use compact_str::CompactString;

use super::local::{Local, Weight};
use super::stamp::Identity;
use crate::ignore::{IgnoreStack, Standing};
use crate::pattern::Folding;
use crate::policy::{self, Rules};
use crate::{Error, FsAccess, HookError, Kind, Verdict, path};

/// An entry of a directory, with the workspace's verdict on it.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    name: CompactString,
    kind: Kind,
    has_bad_name: bool,
    standing: Standing,
    verdict: Verdict,
}

impl Entry {
    /// Hidden until it is judged.
    pub(super) fn unjudged(name: &[u8], kind: Kind) -> Self {
        let (name, has_bad_name) = match str::from_utf8(name) {
            Ok(name) => (name.into(), false),
            Err(_) => (String::from_utf8_lossy(name).into(), true),
        };
        Self { name, kind, has_bad_name, standing: Standing::Unlisted, verdict: Verdict::Hide }
    }

    /// With U+FFFD for bytes that are not UTF-8, so that rules still apply to such a name.
    #[inline]
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn kind(&self) -> Kind {
        self.kind
    }

    pub(crate) fn has_bad_name(&self) -> bool {
        self.has_bad_name
    }

    pub(crate) fn is_ignored(&self) -> bool {
        self.standing == Standing::Ignored
    }

    pub(crate) fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    pub(crate) fn is_hidden(&self) -> bool {
        matches!(self.verdict, Verdict::Hide)
    }

    pub(crate) fn is_open(&self) -> bool {
        matches!(self.verdict, Verdict::Allow) && !self.has_bad_name
    }

    pub(crate) fn answers_to(&self, name: &str, folding: Folding) -> bool {
        !self.has_bad_name && folding.with(name, |name| folding.with(&self.name, |own| own == name))
    }
}

/// Leave to read one entry that is not a directory.
#[derive(Clone, Debug)]
pub(crate) struct Key {
    path: String,
    pub(super) kind: Kind,
    /// The directory whose policy allowed it.
    pub(super) parent: Identity,
}

impl Key {
    pub(crate) fn path(&self) -> &str {
        &self.path
    }

    pub(crate) fn into_path(self) -> String {
        self.path
    }
}

/// The rules of a `transom.toml`, which see paths from the file's own directory.
pub(super) struct Relocated {
    pub(super) rules: Arc<Rules>,
    /// For a file above the root: the way down to the root.
    pub(super) to_root: String,
    /// For a file under the root: the length of its directory's path.
    pub(super) own_length: usize,
}

impl Relocated {
    fn with_path<T>(&self, path: &str, with: impl FnOnce(&str) -> T) -> T {
        match &*self.to_root {
            "" => with(path[self.own_length..].trim_start_matches('/')),
            to_root => with(&path::join(to_root, path)),
        }
    }
}

impl FsAccess for Relocated {
    fn check(&self, path: &str, kind: Kind) -> Result<Verdict, HookError> {
        self.with_path(path, |path| self.rules.check(path, kind))
    }

    fn explain(&self, path: &str, kind: Kind) -> String {
        self.with_path(path, |path| self.rules.explain(path, kind))
    }
}

/// Leave to enter one directory, with all that it inherits.
#[derive(Clone)]
pub(crate) struct Threshold {
    pub(super) path: String,
    pub(super) depth: usize,
    /// The directory whose policy allowed it. None for the root.
    pub(super) parent: Option<Identity>,
    policies: Arc<[Arc<dyn FsAccess>]>,
    policy_cost: usize,
    /// None where the ignore rules are off.
    ignore: Option<IgnoreStack>,
    standing: Standing,
    pub(super) config_weight: Weight,
}

impl Threshold {
    pub(super) fn root(policies: Vec<Arc<dyn FsAccess>>, ignore: IgnoreStack, config_weight: Weight) -> Self {
        let (policies, ignore) = (policies.into(), Some(ignore));
        Self {
            path: String::new(),
            depth: 0,
            parent: None,
            policies,
            policy_cost: 256,
            ignore,
            standing: Standing::Kept,
            config_weight,
        }
    }

    /// Spares a query that disregards ignore files the reading of them.
    pub(crate) fn without_ignore_rules(self) -> Self {
        Self { ignore: None, ..self }
    }

    pub(crate) fn path(&self) -> &str {
        &self.path
    }

    /// For looking at the policy file of whatever directory has this path by then, and no more.
    pub(crate) fn for_witness(self) -> Self {
        Self { parent: None, ..self.without_ignore_rules() }
    }

    pub(super) fn reads_ignore_files(&self) -> bool {
        self.ignore.is_some()
    }

    pub(super) fn with(mut self, local: Arc<Local>) -> Scope {
        if let Some(rules) = &local.rules {
            let own = Relocated { rules: rules.clone(), to_root: String::new(), own_length: self.path.len() };
            self.policies = self.policies.iter().cloned().chain([Arc::new(own) as _]).collect();
            self.policy_cost += rules.cost();
        }
        if local.is_cache && self.standing == Standing::Unlisted {
            (self.standing, self.ignore) = (Standing::Ignored, None);
        }
        if let Some(ignore) = &mut self.ignore {
            local.add_ignore_lists(ignore);
        }
        self.config_weight = self.config_weight.plus(local.weight);
        Scope { inner: self, local }
    }
}

/// A directory that was entered: the policies and ignore rules in force among its entries.
#[derive(Clone)]
pub(crate) struct Scope {
    inner: Threshold,
    local: Arc<Local>,
}

impl Scope {
    #[inline]
    pub(crate) fn path(&self) -> &str {
        &self.inner.path
    }

    pub(super) fn identity(&self) -> Identity {
        self.local.identity
    }

    /// Whether it is, or lies in, an ignored directory.
    pub(crate) fn is_ignored(&self) -> bool {
        self.inner.standing == Standing::Ignored
    }

    /// Whether an ignore file here is past the limit, so that its rules are unknown.
    pub(crate) fn has_oversized_ignore_file(&self) -> bool {
        self.local.has_oversized_ignore_file
    }

    /// Differs when the directory's own configuration does.
    pub(crate) fn config_digest(&self) -> (u64, u64) {
        (self.local.policy_digest, self.local.ignore_digest)
    }

    /// Differs when the directory's `transom.toml` does, and is 0 without one.
    pub(crate) fn policy_digest(&self) -> u64 {
        self.local.policy_digest
    }

    pub(crate) fn config_weight(&self) -> usize {
        self.local.weight.policy + self.local.weight.ignore
    }

    /// Whether its configuration rests on files that a watch on the directory does not cover.
    pub(crate) fn has_probes(&self) -> bool {
        !self.local.probes.is_empty()
    }

    pub(crate) fn probes_may_have_changed(&self) -> bool {
        self.local.probes.may_have_changed()
    }

    /// Leave to enter the same directory again, to see whether its policy file has changed.
    pub(crate) fn revisit(&self) -> Threshold {
        Threshold { config_weight: Weight::default(), ..self.inner.clone() }
    }

    /// The same directory and configuration, under what it now inherits.
    pub(crate) fn under(&self, threshold: Threshold) -> Self {
        threshold.with(self.local.clone())
    }

    pub(crate) fn threshold(&self, entry: &Entry) -> Option<Threshold> {
        let inner = &self.inner;
        (entry.is_open() && entry.kind == Kind::Dir).then(|| {
            let standing = if self.is_ignored() { Standing::Ignored } else { entry.standing };
            let ignore = inner.ignore.as_ref().filter(|_| standing != Standing::Ignored);
            Threshold {
                path: path::join(&inner.path, &entry.name),
                depth: inner.depth + 1,
                parent: Some(self.identity()),
                policies: inner.policies.clone(),
                ignore: ignore.map(|ignore| ignore.enter(&entry.name)),
                standing,
                ..*inner
            }
        })
    }

    pub(crate) fn key(&self, entry: &Entry) -> Option<Key> {
        let is_leaf = entry.is_open() && entry.kind != Kind::Dir;
        is_leaf.then(|| Key {
            path: path::join(self.path(), &entry.name),
            kind: entry.kind,
            parent: self.identity(),
        })
    }

    pub(super) fn cost(&self) -> usize {
        self.inner.policy_cost + self.path().len() + self.inner.ignore.as_ref().map_or(0, IgnoreStack::cost)
    }

    pub(super) fn judge(&self, entry: &mut Entry, buffer: &mut String) -> Result<(), Error> {
        path::set_joined(buffer, self.path(), &entry.name);
        let mut verdict = Verdict::Allow;
        for policy in self.inner.policies.iter() {
            match policy::ask(&**policy, buffer, entry.kind)? {
                Verdict::Allow => {}
                stricter => verdict.tighten(stricter),
            }
            if matches!(verdict, Verdict::Hide) {
                break;
            }
        }
        entry.verdict = verdict;
        entry.standing = self.standing(&entry.name, entry.kind);
        Ok(())
    }

    /// How the ignore rules take the entry `name`, whether or not it exists.
    pub(crate) fn standing(&self, name: &str, kind: Kind) -> Standing {
        self.inner
            .ignore
            .as_ref()
            .map_or(Standing::Unlisted, |ignore| ignore.standing(name, kind == Kind::Dir))
    }

    /// The scope of a subdirectory that does not exist, for explaining what would apply there.
    pub(crate) fn suppose_dir(&self, name: &str) -> Option<Self> {
        let mut entry = Entry::unjudged(name.as_bytes(), Kind::Dir);
        self.judge(&mut entry, &mut String::new()).ok()?;
        Some(self.threshold(&entry)?.with(Arc::default()))
    }

    pub(crate) fn policies(&self) -> impl Iterator<Item = &dyn FsAccess> {
        self.inner.policies.iter().map(|policy| &**policy)
    }

    /// Names the rule that ignores an entry.
    pub(crate) fn explain_ignore(&self, name: &str, kind: Kind) -> String {
        match self.inner.ignore.as_ref().and_then(|ignore| ignore.deciding(name, kind == Kind::Dir)) {
            Some((list, rule)) => format!("`{}` in {}", rule.text, list.origin),
            None => "the built-in list".into(),
        }
    }
}
