//! The `fs-access` hook: the one question that every policy answers.
//!
//! Rules, the safe defaults and an embedder's own code all implement [`FsAccess`]. Each is shown an
//! entry's real path and kind, and gives a [`Verdict`]. Of several verdicts the strictest wins.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use serde::Serialize;

use crate::Error;

/// What an entry is. A symlink is never taken for its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A regular file.
    File,
    /// A directory.
    Dir,
    /// A symbolic link.
    Symlink,
    /// A FIFO, socket or device.
    Other,
}

/// What a policy says of an entry. A verdict on a directory covers all that is under it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The entry is visible and readable.
    Allow,
    /// The name is visible and the content is not. Callers see the reason.
    Deny(Arc<str>),
    /// The entry is absent.
    Hide,
}

impl Verdict {
    /// A [`Verdict::Deny`].
    pub fn deny(reason: impl Into<Arc<str>>) -> Self {
        Self::Deny(reason.into())
    }

    /// Keeps the stricter of the two.
    pub(crate) fn tighten(&mut self, other: Self) {
        if *self == Self::Allow || other == Self::Hide {
            *self = other;
        }
    }
}

/// Why a hook could not decide. It goes to the operator's log, never to a caller.
pub type HookError = Box<dyn std::error::Error + Send + Sync>;

/// The hook that stands before every query and every WASI call.
///
/// It is not told the operation, so two operations cannot disagree. A closure
/// `|path: &str, kind: Kind| -> Verdict` is one. A hook must not query the view that it guards.
pub trait FsAccess: Send + Sync + 'static {
    /// Decides on the entry at `path`, its real location relative to the root.
    ///
    /// It is asked only once every directory above the entry is allowed. An error or a panic fails
    /// the query. Verdicts are remembered until [`View::refresh`](crate::View::refresh).
    fn check(&self, path: &str, kind: Kind) -> Result<Verdict, HookError>;

    /// Names the rule behind a verdict other than allow, for the operator.
    fn explain(&self, _path: &str, _kind: Kind) -> String {
        "the fs-access hook".into()
    }
}

impl<F: Fn(&str, Kind) -> Verdict + Send + Sync + 'static> FsAccess for F {
    fn check(&self, path: &str, kind: Kind) -> Result<Verdict, HookError> {
        Ok(self(path, kind))
    }
}

/// Asks a hook, and fails closed. The error names no entry, since that one may be hidden.
#[inline]
pub(crate) fn ask(hook: &dyn FsAccess, path: &str, kind: Kind) -> Result<Verdict, Error> {
    let answer = catch_unwind(AssertUnwindSafe(|| hook.check(path, kind)));
    answer.unwrap_or_else(|_| Err("it panicked".into())).map_err(|cause| {
        tracing::error!("the fs-access hook failed on {path:?}: {cause}");
        Error::Other("the fs-access hook failed; the operator's log has the cause".into())
    })
}
