//! Reporting a subtree's skips by their number alone.
//!
//! A page names only the first few entries that were skipped for each reason, and counts the rest. Going down to each
//! of those would be most of the work of a grep for a rare name. So once a walk has given enough names, it takes the
//! counts of a subtree that cannot match from the index, and does not enter it.

use super::Selection;
use super::pruning::known_below;
use crate::answer::SKIP_PATHS;
use crate::view::entries::Child;
use crate::view::session::Session;
use crate::view::tree::{SkipCounts, Summary};
use crate::view::verdict_cache::Below;

/// The skips that a walk has given by name.
pub(super) struct Counting(SkipCounts);

impl Counting {
    /// None unless the index's counts are this walk's. They know nothing of a query's filters, and a watch on the
    /// policy must hear of each directory that bears on an answer.
    pub(super) fn of(session: &Session, selection: &Selection) -> Option<Self> {
        (session.0.tracker.is_none() && selection.takes_every_file()).then(|| Self(SkipCounts::default()))
    }

    /// The skips under an entry, if they are all that the walk would find there, and no name of theirs is needed.
    /// Otherwise the walk must visit it.
    #[inline]
    pub(super) fn instead_of_visit(
        &mut self,
        session: &Session,
        child: &Child<'_>,
        selection: &Selection,
    ) -> Option<SkipCounts> {
        let summary = &child.kept.summary;
        // An entry that only a hook denies is reported for that, and no count of the index's holds there.
        if child.denial().is_some() && child.entry.is_allowed() {
            return None;
        }
        self.0.add(SkipCounts::of(summary.skip));
        let dir = child.kept.dir().filter(|dir| known_below(session, dir) == Below::AllAllowed)?;
        selection.can_skip(&Summary { marks: summary.marks.without_counted(), ..*summary }).then_some(())?;
        let below = dir.totals().skips;
        let mut pairs = below.iter().zip(self.0.iter());
        pairs.all(|((_, count), (_, named))| count == 0 || named >= SKIP_PATHS as u64).then_some(below)
    }
}
