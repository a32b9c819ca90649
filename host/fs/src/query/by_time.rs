//! The steps of a walk in the order that a request asks for.

use std::cmp::{Ordering, Reverse};
use std::ops::ControlFlow;
use std::sync::Arc;

use super::place::Place;
use crate::parallel::{Outlet, in_order};
use crate::source::{Explorer, Found, Source, Step};
use crate::{Error, path};

/// A whole walk, newest first. Its skips have no time, so they come before everything.
pub(super) struct ByTime(Vec<(Option<i128>, Step)>);

fn compare(a: (Option<i128>, &str), b: (Option<i128>, &str)) -> Ordering {
    Reverse(a.0).cmp(&Reverse(b.0)).then_with(|| path::compare(a.1, b.1))
}

impl ByTime {
    /// With `resume_at`, it starts at that place, and the skips were the first page's.
    pub(super) fn new(
        source: &Arc<Source>,
        steps: impl Iterator<Item = Result<Step, Error>> + Send,
        resume_at: Option<&Place>,
    ) -> Result<Self, Error> {
        let date = |explorer: &mut Explorer, step: Step, outlet: &mut Outlet<'_, '_, _>| {
            outlet.checkpoint()?;
            let modified = match &step {
                Step::Found(Found::Leaf(leaf, _)) => explorer.stamp(leaf).ok().map(|stamp| stamp.modified()),
                Step::Found(_) => None,
                Step::Skipped(..) => Some(i128::MAX),
            };
            let is_due =
                resume_at.is_none_or(|at| compare((modified, step.path()), (at.modified, &at.path)).is_ge());
            if is_due { outlet.push((modified, step), 0) } else { Ok(()) }
        };
        let mut dated = Vec::new();
        let mut keep = |step| {
            dated.push(step);
            Ok(ControlFlow::Continue(()))
        };
        in_order(&source.cancel.child(), steps, || source.explorer(), date, &mut keep)?;
        // Stable, so equal times stay in path order.
        dated.sort_by_key(|(modified, _)| Reverse(*modified));
        Ok(Self(dated))
    }

    pub(super) fn steps(&self) -> impl Iterator<Item = Result<Step, Error>> + Send {
        self.0.iter().map(|(_, step)| Ok(step.clone()))
    }

    pub(super) fn modified(&self, path: &str) -> Option<i128> {
        self.0.iter().find(|(_, step)| matches!(step, Step::Found(found) if found.path() == path))?.0
    }
}
