//! Which entries a walk is for.

use crate::Kind;
use crate::door::Entry;
use crate::index::Candidates;
use crate::pattern::{Cursor, Folding, PatternSet};
use crate::tree::{Marks, Summary};

/// Its patterns are relative to the root.
pub(crate) struct Selection {
    /// None takes every name.
    pub(crate) include: Option<PatternSet>,
    /// Names only. None takes every type.
    pub(crate) types: Option<PatternSet>,
    pub(crate) exclude: PatternSet,
    pub(crate) dotfiles: bool,
    /// Entries down to this depth were named, so they count even if they are dotfiles.
    pub(crate) named_depth: usize,
    pub(crate) ignore_rules: bool,
    pub(crate) files: bool,
    pub(crate) dirs: bool,
    /// Only paths are wanted, which spares a visit to each file's state.
    pub(crate) only_paths: bool,
    /// A file is wanted only if it has one of these blocks or marks.
    pub(crate) contents: Option<(Candidates, Marks)>,
}

impl Default for Selection {
    fn default() -> Self {
        let exclude = PatternSet::new(Folding::Composed);
        Self {
            include: None,
            types: None,
            exclude,
            dotfiles: true,
            named_depth: 0,
            ignore_rules: true,
            files: true,
            dirs: false,
            only_paths: false,
            contents: None,
        }
    }
}

/// Where a directory stands in a selection's patterns.
#[derive(Clone, Default)]
pub(crate) struct Cursors {
    include: Cursor,
    exclude: Cursor,
    depth: usize,
}

/// What a selection makes of an entry that it does not drop.
pub(crate) struct Interest {
    /// Its name matches, whatever its kind.
    pub(crate) matches: bool,
    /// It is a directory in which something could match.
    pub(super) below: Option<Cursors>,
}

impl Selection {
    pub(crate) fn cursors_at(&self, dir: &str) -> Cursors {
        let include = self.include.as_ref().map(|include| include.cursor_at(dir)).unwrap_or_default();
        Cursors { include, exclude: self.exclude.cursor_at(dir), depth: crate::path::names(dir).count() }
    }

    /// The worst cost of one name, in the units of [`crate::cancel::Pace`].
    pub(super) fn cost(&self) -> usize {
        self.include.iter().chain(&self.types).chain([&self.exclude]).map(PatternSet::cost).sum()
    }

    /// Whether a warm tree is sure to hold nothing that is wanted and nothing to report.
    #[inline]
    pub(super) fn passes_by(&self, summary: &Summary) -> bool {
        self.include.iter().chain(&self.types).any(|set| !set.sieve().passes(summary.names))
            || self.contents.as_ref().is_some_and(|(candidates, marks)| {
                !summary.marks.meets(*marks) && !candidates.any_in(summary.first_block..summary.end_block)
            })
    }

    #[inline]
    pub(super) fn interest(&self, at: &Cursors, entry: &Entry) -> Option<Interest> {
        let name = entry.name();
        (self.dotfiles || !name.starts_with('.') || at.depth < self.named_depth)
            .then(|| self.interest_in(at, name, entry.kind()))?
    }

    #[inline]
    pub(crate) fn interest_in(&self, at: &Cursors, name: &str, kind: Kind) -> Option<Interest> {
        let is_dir = kind == Kind::Dir;
        let takes = |set: &Option<PatternSet>, at| {
            set.as_ref().is_none_or(|set| set.last_match(at, name, is_dir).is_some())
        };
        let matches = takes(&self.include, &at.include) && takes(&self.types, &Cursor::default());
        let include = match &self.include {
            _ if !is_dir => None,
            None => Some(Cursor::default()),
            Some(set) => Some(set.enter(&at.include, name)).filter(|below| set.is_live(below)),
        };
        let is_excluded =
            || !self.exclude.is_empty() && self.exclude.last_match(&at.exclude, name, is_dir).is_some();
        if (!matches && include.is_none()) || is_excluded() {
            return None;
        }
        let below = include.map(|include| Cursors {
            include,
            exclude: self.exclude.enter(&at.exclude, name),
            depth: at.depth + 1,
        });
        Some(Interest { matches, below })
    }
}
