//! The steps of a walk in the order that a request asks for.

use std::cmp::{Ordering, Reverse};
use std::ops::ControlFlow;

use super::cursor::ResumePoint;
use crate::fault::unless_fatal;
use crate::parallel::{JobOutput, in_order};
use crate::view::{Found, Session, Step, ViewReader};
use crate::{Error, QueryCharge, path};

/// A whole walk, newest first. Its skips have no time, so they come before everything.
pub(super) struct ByTime {
    steps: Vec<(Option<i128>, Step)>,
    _charge: QueryCharge,
}

fn compare(a: (Option<i128>, &str), b: (Option<i128>, &str)) -> Ordering {
    Reverse(a.0).cmp(&Reverse(b.0)).then_with(|| path::compare(a.1, b.1))
}

impl ByTime {
    /// With `resume_at`, it starts at that place, and the skips were the first page's.
    pub(super) fn new(
        session: &Session,
        steps: impl Iterator<Item = Result<Step, Error>> + Send,
        resume_at: Option<&ResumePoint>,
    ) -> Result<Self, Error> {
        let date = |reader: &mut ViewReader, step: Step, out: &mut JobOutput<'_, '_, _>| {
            out.checkpoint()?;
            let modified = match &step {
                Step::Found(Found::File(file)) => {
                    unless_fatal(reader.stat(file))?.ok().map(|stat| stat.modified)
                }
                Step::Found(_) => None,
                Step::Skipped(..) => Some(i128::MAX),
            };
            let is_due =
                resume_at.is_none_or(|at| compare((modified, step.path()), (at.modified, &at.path)).is_ge());
            if is_due { out.push((modified, step), 0) } else { Ok(()) }
        };
        let (mut dated, mut charge) = (Vec::new(), session.charge());
        let mut keep = |step: (_, Step)| {
            // Sorting needs half as much again.
            charge.grow(2 * size_of_val(&step) + step.1.path().len())?;
            dated.push(step);
            Ok(ControlFlow::Continue(()))
        };
        in_order(
            &session.cancel().child(),
            &|| session.concurrency(),
            steps,
            || session.reader(),
            date,
            &mut keep,
        )?;
        // Stable, so equal times stay in path order.
        dated.sort_by_key(|(modified, _)| Reverse(*modified));
        Ok(Self { steps: dated, _charge: charge })
    }

    pub(super) fn steps(&self) -> impl Iterator<Item = Result<Step, Error>> + Send {
        self.steps.iter().map(|(_, step)| Ok(step.clone()))
    }

    pub(super) fn modified(&self, path: &str) -> Option<i128> {
        self.steps.iter().find(|(_, step)| matches!(step, Step::Found(found) if found.path() == path))?.0
    }
}
