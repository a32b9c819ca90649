//! A workspace's directories, as rules are checked against them.

use std::path::PathBuf;

use foldhash::HashMap;

use super::{HostPaths, Warnings};
use crate::pattern::Folding;
use crate::view::policy::{Presence, RuleBase};
use crate::view::store::{Aspect, Probes, host};
use crate::{Kind, path};

/// What is at a path that does not lie on the host, as far as its store can say at once.
type KindInStore<'a> = &'a mut dyn FnMut(&str) -> Option<Kind>;

/// The directory of a workspace that some rules are relative to.
pub(in crate::view) struct WorkspaceRuleBase<'a> {
    paths: &'a HostPaths,
    dir: &'a str,
    warnings: &'a Warnings,
    in_store: KindInStore<'a>,
    /// By directory: each stored name, under its folded form. A long list of rules lists each directory once.
    listings: HashMap<PathBuf, HashMap<String, String>>,
    /// All that the rules' meaning was found to rest on.
    pub(crate) probes: Probes,
}

impl<'a> WorkspaceRuleBase<'a> {
    pub(crate) fn new(
        paths: &'a HostPaths,
        dir: &'a str,
        warnings: &'a Warnings,
        in_store: KindInStore<'a>,
    ) -> Self {
        Self { paths, dir, warnings, in_store, listings: HashMap::default(), probes: Probes::default() }
    }

    fn host_path(&self, path: &str) -> Option<PathBuf> {
        self.paths.to_host(&path::join(self.dir, path))
    }

    fn own_spelling(&self, host_text: &str) -> Option<String> {
        path::strip_dir(&self.paths.to_workspace(host_text)?, self.dir).map(Into::into)
    }

    fn stored_name(&mut self, dir: PathBuf, name: &str) -> Option<String> {
        let folded = |name: &str| Folding::Caseless.fold(name).into_string();
        let list = |dir: &PathBuf| host::names(dir).into_iter().map(|name| (folded(&name), name)).collect();
        self.listings.entry(dir).or_insert_with_key(list).get(&folded(name)).cloned()
    }
}

impl RuleBase for WorkspaceRuleBase<'_> {
    fn strip_host_path(&self, rule: &str) -> Option<String> {
        self.own_spelling(rule).filter(|_| !self.paths.holds_everything())
    }

    fn kind_at(&mut self, path: &str) -> Option<Kind> {
        match self.host_path(path) {
            Some(on_host) => self.probes.record(on_host, Aspect::Itself).map(|stamp| stamp.kind),
            None => (self.in_store)(&path::join(self.dir, path)),
        }
    }

    fn find(&mut self, path: &str) -> Presence {
        let (mut found, mut kind) = (String::new(), Kind::Dir);
        for name in path::names(path) {
            let Some(as_written) = self.host_path(&path::join(&found, name)) else {
                return Presence::Unknown;
            };
            let stamp_of = |path: PathBuf| host::stat(&path).ok();
            let stored = stamp_of(as_written).map(|stamp| (name.to_owned(), stamp)).or_else(|| {
                let dir = self.host_path(&found).filter(|_| kind == Kind::Dir)?;
                let name = self.stored_name(dir.clone(), name)?;
                stamp_of(dir.join(&name)).map(|stamp| (name, stamp))
            });
            let Some((name, stamp)) = stored else { return Presence::Absent };
            (found, kind) = (path::join(&found, &name), stamp.kind);
        }
        Presence::Present(kind)
    }

    fn real_path(&self, path: &str) -> Option<String> {
        self.own_spelling(host::real_path(&self.host_path(path)?).ok()?.to_str()?)
    }

    fn warn(&self, message: String) {
        self.warnings.warn(message);
    }

    fn has_warned(&self, message: &str) -> bool {
        self.warnings.has_given(message)
    }
}
