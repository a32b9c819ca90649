//! Holds a git revision to the verdicts on its checkout.
//!
//! A rule that hides `/repo/secret` would be no use if `/v1/secret` showed the same file as it was committed.
//! So where a revision's checkout is served too, each entry of the revision is also judged under the path that
//! it has in the checkout.

use std::sync::Arc;

use crate::{FsAccess, HookError, Kind, Verdict, path};

/// Says that the directory `in_revision` of the workspace is an earlier state of `in_checkout`.
#[derive(Clone, PartialEq)]
pub(in crate::view) struct CheckoutPath {
    pub(crate) in_revision: String,
    pub(crate) in_checkout: String,
}

/// Shows a policy each entry of a revision under its path in the checkout. It allows all else.
pub(in crate::view) struct AsInCheckout {
    pub(crate) policy: Arc<dyn FsAccess>,
    pub(crate) paths: Vec<CheckoutPath>,
}

impl AsInCheckout {
    /// The checkout's entries that bear on `path`, from the top down.
    fn counterparts(&self, path: &str, kind: Kind) -> Vec<(String, Kind)> {
        let mut all = Vec::new();
        for CheckoutPath { in_revision, in_checkout } in &self.paths {
            match path::strip_dir(path, in_revision) {
                // The checkout may itself lie in a directory that is hidden or denied.
                Some("") => all.extend(path::ancestry(in_checkout).map(|dir| (dir.into(), Kind::Dir))),
                Some(below) => all.push((path::join(in_checkout, below), kind)),
                None => {}
            }
        }
        all
    }

    fn first_refusal(&self, path: &str, kind: Kind) -> Result<Option<(String, Kind, Verdict)>, HookError> {
        for (path, kind) in self.counterparts(path, kind) {
            match self.policy.check(&path, kind)? {
                Verdict::Allow => {}
                verdict => return Ok(Some((path, kind, verdict))),
            }
        }
        Ok(None)
    }
}

impl FsAccess for AsInCheckout {
    fn check(&self, path: &str, kind: Kind) -> Result<Verdict, HookError> {
        Ok(self.first_refusal(path, kind)?.map_or(Verdict::Allow, |(.., verdict)| verdict))
    }

    fn explain(&self, path: &str, kind: Kind) -> String {
        let explain = |(path, kind, _): (String, _, _)| {
            format!("{}, for the checkout's `{path}`", self.policy.explain(&path, kind))
        };
        self.first_refusal(path, kind).ok().flatten().map(explain).unwrap_or_default()
    }
}
