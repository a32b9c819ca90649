//! Several walks as one, in path order.

use std::mem::discriminant;

use crate::view::{Step, Walk};
use crate::{Error, path};

/// Each walk, with the step that it has given and that is not yet due.
pub(super) struct Merged(Vec<(Walk, Option<Step>)>);

impl Merged {
    pub(super) fn new(walks: Vec<Walk>) -> Self {
        Self(walks.into_iter().map(|walk| (walk, None)).collect())
    }

    pub(super) fn matched_a_dir(&self) -> bool {
        self.0.iter().any(|(walk, _)| walk.matched_a_dir)
    }

    fn earliest(&mut self) -> Result<Option<Step>, Error> {
        for (walk, held) in self.0.iter_mut().filter(|(_, held)| held.is_none()) {
            *held = walk.next().transpose()?;
        }
        let held = self.0.iter().filter_map(|(_, held)| held.as_ref());
        // As in one walk, a directory's skip comes before the directory.
        let is_found = |step: &Step| matches!(step, Step::Found(_));
        let earliest =
            held.min_by(|a, b| path::compare(a.path(), b.path()).then(is_found(a).cmp(&is_found(b))));
        let Some(step) = earliest.cloned() else { return Ok(None) };
        // One walk may start inside another, and give the same step.
        for (_, held) in &mut self.0 {
            held.take_if(|held| held.path() == step.path() && discriminant(held) == discriminant(&step));
        }
        Ok(Some(step))
    }
}

impl Iterator for Merged {
    type Item = Result<Step, Error>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        match &mut self.0[..] {
            [(only, _)] => only.next(),
            _ => self.earliest().transpose(),
        }
    }
}
