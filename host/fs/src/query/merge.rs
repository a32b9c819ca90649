//! Several walks as one, in path order.

use std::mem::discriminant;

use crate::view::Step;
use crate::{Error, path};

/// Each walk that is not over, with the step that it has given and that is not yet due.
pub(super) struct Merged<W>(Vec<(W, Option<Step>)>);

impl<W: Iterator<Item = Result<Step, Error>>> Merged<W> {
    pub(super) fn new(walks: impl IntoIterator<Item = W>) -> Self {
        Self(walks.into_iter().map(|walk| (walk, None)).collect())
    }

    /// Adds a walk, none of whose steps may come before one that was already given.
    pub(super) fn add(&mut self, walk: W) {
        self.0.push((walk, None));
    }

    /// The step that comes next.
    pub(super) fn peek(&mut self) -> Result<Option<&Step>, Error> {
        for (walk, held) in self.0.iter_mut().filter(|(_, held)| held.is_none()) {
            *held = walk.next().transpose()?;
        }
        self.0.retain(|(_, held)| held.is_some());
        let held = self.0.iter().filter_map(|(_, held)| held.as_ref());
        // As in one walk, a directory's skip comes before the directory.
        let is_found = |step: &Step| matches!(step, Step::Found(_));
        Ok(held.min_by(|a, b| path::compare(a.path(), b.path()).then(is_found(a).cmp(&is_found(b)))))
    }

    fn earliest(&mut self) -> Result<Option<Step>, Error> {
        let Some(step) = self.peek()?.cloned() else { return Ok(None) };
        // One walk may start inside another, and give the same step.
        for (_, held) in &mut self.0 {
            held.take_if(|held| held.path() == step.path() && discriminant(held) == discriminant(&step));
        }
        Ok(Some(step))
    }
}

impl<W: Iterator<Item = Result<Step, Error>>> Iterator for Merged<W> {
    type Item = Result<Step, Error>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        match &mut self.0[..] {
            [(only, held)] => held.take().map(Ok).or_else(|| only.next()),
            _ => self.earliest().transpose(),
        }
    }
}
