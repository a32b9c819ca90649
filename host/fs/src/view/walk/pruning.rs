//! Skipping indexed subtrees unvisited.
//!
//! A subtree's summary can show that it holds no match. That is not enough to skip it, since a walk must
//! also count each denied entry there, whether or not it could match. The summary already covers what the
//! workspace denies, but knows nothing of a view's own hooks.
//!
//! So the first walk of a view asks its hooks about every entry of each indexed directory that it goes
//! through. If they deny none, and none below, that is recorded under the subtree's id, and later walks may
//! skip by the summary alone. Any change of a name there gives the subtree a new id. It is also recorded
//! if they hide none, which lets [`counting`](super::counting) take the subtree's skips from the index.

use std::sync::Arc;

use super::Selection;
use crate::view::entries::Child;
use crate::view::scope::DirEntry;
use crate::view::session::Session;
use crate::view::tree::{Kept, Node};
use crate::view::verdict_cache::{Below, CachedVerdict, VerdictCache};

/// How a walk may treat the entries of one directory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pruning {
    /// The view has no hooks, or they are known to deny nothing under it.
    BySummary,
    /// It is indexed, and this walk is finding out what the hooks deny.
    AfterAsking,
    /// It was read from its store, and the view has hooks. They are asked about each selected entry first.
    OneByOne,
}

impl Pruning {
    pub(super) fn of(session: &Session, node: &Node) -> Self {
        match node.indexed() {
            _ if has_no_denials_below(session, node) => Self::BySummary,
            Some(_) => Self::AfterAsking,
            None => Self::OneByOne,
        }
    }

    pub(super) fn may_ask_hooks(self) -> bool {
        self != Self::BySummary
    }

    /// Whether the hooks should be asked even about entries that the selection drops.
    #[inline]
    pub(super) fn wants_every_verdict(self) -> bool {
        self == Self::AfterAsking
    }

    /// The first entry from `from` on that the walk must look at, or else the end.
    #[inline]
    pub(super) fn next_to_visit(self, node: &Node, from: usize, selection: &Selection) -> usize {
        if self == Self::BySummary {
            node.next_unskipped(from, |summary| selection.can_skip(summary))
        } else {
            from
        }
    }

    /// Whether an entry that the hooks were asked about can be skipped all the same.
    #[inline]
    pub(super) fn can_skip(self, session: &Session, child: &Child<'_>, selection: &Selection) -> bool {
        self != Self::BySummary
            && child.denial().is_none()
            && child.kept.dir().is_none_or(|dir| has_no_denials_below(session, dir))
            && selection.can_skip(&child.kept.summary)
    }

    /// Records what the walk of a directory has shown. It asks no hook.
    pub(super) fn finish(self, session: &Session, node: &Node) {
        if let (Self::AfterAsking, Some(last), Some(indexed)) = (self, session.0.hooks.last(), node.indexed())
        {
            let each = node.entries.items().iter().map(|(entry, kept)| known_of(session, entry, kept));
            last.record_below(indexed.id, each.min().unwrap_or(Below::AllAllowed));
        }
    }
}

/// The record is kept by the view's last hook, and speaks for all its hooks together.
#[inline]
pub(super) fn known_below(session: &Session, node: &Node) -> Below {
    let recorded = |last: &Arc<VerdictCache>| node.indexed().map_or(Below::Unknown, |dir| last.below(dir.id));
    session.0.hooks.last().map_or(Below::AllAllowed, recorded)
}

#[inline]
fn has_no_denials_below(session: &Session, node: &Node) -> bool {
    known_below(session, node) >= Below::NoDenials
}

/// What the hooks are known to do to an entry, and to all under it that a summary could skip.
fn known_of(session: &Session, entry: &DirEntry, kept: &Kept) -> Below {
    let mut verdicts = session.0.hooks.iter().map(|hook| hook.cached(kept.id));
    match (verdicts.find(|cached| *cached != CachedVerdict::Allow), kept.dir()) {
        _ if entry.is_hidden() => Below::AllAllowed,
        (Some(CachedVerdict::Hide), _) => Below::NoDenials,
        // What the workspace does not allow is in the summary already.
        (Some(_), _) if !entry.is_allowed() => Below::NoDenials,
        (Some(_), _) => Below::Unknown,
        (None, None) => Below::AllAllowed,
        // An unwatched directory's summary lets nothing be skipped.
        (None, Some(dir)) if !dir.is_watched() => Below::NoDenials,
        (None, Some(dir)) => known_below(session, dir),
    }
}
