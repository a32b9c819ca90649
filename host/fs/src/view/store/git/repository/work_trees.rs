//! The work trees whose present policy a revision obeys.
//!
//! One repository has many names: its checkout, a linked worktree, its own directory. Whichever the operator
//! gives, a revision must not show what a served work tree hides. A work tree can only tighten the policy,
//! so the files that lead to one need not be trusted.

use std::path::{Path, PathBuf};

use super::{GIT, leads_to, read_pointer};
use crate::view::store::host;

pub(in crate::view::store::git) struct WorkTrees {
    /// The checkout as the operator spelled it, so that a symlink in its name is followed anew.
    pub(super) named: Option<PathBuf>,
    /// The real path of the directory that all work trees share.
    pub(super) common: PathBuf,
    pub(super) is_bare: bool,
}

impl WorkTrees {
    /// The directories that answer to `subdirectory` of the revision: in the named checkout, in each work tree
    /// that holds a served directory and, for a bare repository, in each that a served directory holds.
    pub(crate) fn checkouts(&self, subdirectory: &str, served: &[PathBuf]) -> Vec<PathBuf> {
        let mut tops: Vec<_> = served.iter().filter_map(|dir| self.holding(dir)).collect();
        if self.is_bare {
            let served: Vec<_> = served.iter().filter_map(|dir| host::real_path(dir).ok()).collect();
            tops.extend(self.linked().filter(|top| served.iter().any(|dir| top.starts_with(dir))));
        }
        let mut seen = foldhash::HashSet::default();
        let all = self.named.iter().cloned().chain(tops.iter().map(|top| top.join(subdirectory)));
        all.filter(|dir| host::real_path(dir).is_ok_and(|real| seen.insert(real))).collect()
    }

    /// The top of the work tree that `dir` lies in, if that is one of this repository's.
    fn holding(&self, dir: &Path) -> Option<PathBuf> {
        let real = host::real_path(dir).ok()?;
        let top = real.ancestors().find(|top| host::stat(&top.join(GIT)).is_ok())?;
        let pointer = read_pointer(top, GIT).ok().flatten();
        let own =
            leads_to(top, pointer.as_deref().and_then(|text| text.strip_prefix("gitdir:")).unwrap_or(GIT))?;
        let common = leads_to(&own, &read_pointer(&own, "commondir").ok().flatten().unwrap_or_default())?;
        (common == self.common).then(|| if top == real { dir.into() } else { top.into() })
    }

    fn linked(&self) -> impl Iterator<Item = PathBuf> {
        let all = self.common.join("worktrees");
        host::names(&all).into_iter().filter_map(move |name| {
            let own = all.join(name);
            Some(leads_to(&own, &read_pointer(&own, "gitdir").ok()??)?.parent()?.into())
        })
    }
}
