//! The skips that a grep of everything reports whatever its pattern, so that the index can count them beforehand.

use super::{Content, FileState};
use crate::view::policy::is_version_control;
use crate::view::scope::DirEntry;
use crate::{Kind, SkipReason};

const REASONS: [SkipReason; 5] =
    [SkipReason::Binary, SkipReason::Denied, SkipReason::Ignored, SkipReason::Symlink, SkipReason::Other];

/// What such a grep does with an entry that is not hidden.
#[derive(Clone, Copy)]
pub(super) enum Treatment {
    /// It depends on the pattern, or on what the store has by then.
    Varies,
    /// With no reason, nothing is said of it.
    Skipped(Option<SkipReason>),
}

impl Treatment {
    /// It must agree with the walk and the search. `Varies` is always safe.
    pub(super) fn of(entry: &DirEntry, file: Option<&FileState>) -> Self {
        let is_binary =
            |file: &FileState| matches!(file.content, Content::Binary) && !file.can_change_unseen();
        Self::Skipped(match entry.kind() {
            _ if entry.is_ignored() => (!is_version_control(entry.name())).then_some(SkipReason::Ignored),
            _ if entry.has_bad_name() => return Self::Varies,
            _ if !entry.is_allowed() => Some(SkipReason::Denied),
            Kind::Symlink => Some(SkipReason::Symlink),
            Kind::Other => Some(SkipReason::Other),
            Kind::File if file.is_some_and(is_binary) => Some(SkipReason::Binary),
            Kind::File | Kind::Dir => return Self::Varies,
        })
    }
}

/// How many such skips there are of each reason.
#[derive(Clone, Copy, Default)]
pub(in crate::view) struct SkipCounts([u32; REASONS.len()]);

impl SkipCounts {
    #[inline]
    pub(crate) fn of(skip: Option<SkipReason>) -> Self {
        Self(REASONS.map(|reason| u32::from(skip == Some(reason))))
    }

    #[inline]
    pub(crate) fn add(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(count, more)| *count = count.saturating_add(more));
    }

    /// Each reason with its count, always in the same order.
    pub(crate) fn iter(self) -> impl Iterator<Item = (SkipReason, u64)> {
        REASONS.into_iter().zip(self.0.map(u64::from))
    }
}
