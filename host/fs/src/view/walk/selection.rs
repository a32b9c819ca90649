//! Which entries a walk is for.
//!
//! A selection is only data, so a query's filters can be applied to a name before the view's hooks are asked
//! about it, and the query still never sees a hidden one.

use crate::Kind;
use crate::pattern::{Cursor, FileTypes, Folding, PatternSet};
use crate::view::content::ContentFilter;
use crate::view::scope::DirEntry;
use crate::view::tree::Summary;

/// Its patterns are relative to the view's root.
pub(crate) struct Selection {
    /// None takes every name.
    pub(crate) include: Option<PatternSet>,
    /// Names only. None takes every type.
    pub(crate) types: Option<FileTypes>,
    pub(crate) excluded_types: Option<FileTypes>,
    pub(crate) exclude: PatternSet,
    pub(crate) dotfiles: bool,
    /// Entries down to this depth were named, so they count even if they are dotfiles.
    pub(crate) named_depth: usize,
    pub(crate) ignore_rules: bool,
    pub(crate) files: bool,
    pub(crate) dirs: bool,
    /// Only paths are wanted, which spares a visit to each file's state.
    pub(crate) only_paths: bool,
    /// A file that this rules out is not wanted.
    pub(crate) contents: Option<ContentFilter>,
}

impl Default for Selection {
    fn default() -> Self {
        let exclude = PatternSet::new(Folding::Composed);
        Self {
            include: None,
            types: None,
            excluded_types: None,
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
pub(super) struct Cursors {
    include: Cursor,
    exclude: Cursor,
    depth: usize,
}

/// What a selection makes of an entry that it does not drop.
#[derive(Clone, Copy)]
pub(super) struct Interest {
    /// Its name matches, whatever its kind.
    pub(super) matches: bool,
    /// It is a directory in which something could match.
    pub(super) descends: bool,
}

impl Selection {
    /// Whether the patterns select a file that was named.
    pub(crate) fn selects_file(&self, path: &str) -> bool {
        let (dir, name) = crate::path::split(path);
        self.interest_in(&self.cursors_at(dir), name, Kind::File).is_some()
    }

    /// Whether it leaves out nothing but what the ignore rules and its contents do.
    pub(super) fn takes_every_file(&self) -> bool {
        let Self { include, types, excluded_types, exclude, dotfiles, ignore_rules, files, dirs, .. } = self;
        let has_filter =
            include.is_some() || types.is_some() || excluded_types.is_some() || !exclude.is_empty();
        !has_filter && *dotfiles && *ignore_rules && *files && !dirs
    }

    #[inline]
    pub(super) fn wants(&self, kind: Kind) -> bool {
        if kind == Kind::Dir { self.dirs } else { self.files }
    }

    pub(super) fn cursors_at(&self, dir: &str) -> Cursors {
        let include = self.include.as_ref().map(|include| include.cursor_at(dir)).unwrap_or_default();
        Cursors { include, exclude: self.exclude.cursor_at(dir), depth: crate::path::names(dir).count() }
    }

    /// The worst cost of one name, in the units of [`crate::cancel::PacedCancel`].
    pub(super) fn cost(&self) -> usize {
        let patterns: usize = self.include.iter().chain([&self.exclude]).map(PatternSet::cost).sum();
        patterns + self.types.iter().chain(&self.excluded_types).map(FileTypes::cost).sum::<usize>()
    }

    /// Whether an indexed subtree is sure to hold nothing that is wanted and nothing to report.
    #[inline(always)]
    pub(super) fn can_skip(&self, summary: &Summary) -> bool {
        self.include.as_ref().is_some_and(|set| !set.required_pairs().may_be_in(summary.names))
            || self.types.as_ref().is_some_and(|types| !types.may_be_in(summary.names))
            || self.contents.as_ref().is_some_and(|filter| filter.rules_out(summary))
    }

    #[inline]
    pub(super) fn interest(&self, at: &Cursors, entry: &DirEntry) -> Option<Interest> {
        let name = entry.name();
        (self.dotfiles || !name.starts_with('.') || at.depth < self.named_depth)
            .then(|| self.interest_in(at, name, entry.kind()))?
    }

    #[inline]
    fn interest_in(&self, at: &Cursors, name: &str, kind: Kind) -> Option<Interest> {
        let is_dir = kind == Kind::Dir;
        let matches =
            self.include.as_ref().is_none_or(|set| set.last_match(&at.include, name, is_dir).is_some())
                && self.types.as_ref().is_none_or(|types| types.matches(name))
                && self.excluded_types.as_ref().is_none_or(|types| !types.matches(name));
        let descends = is_dir && self.include.as_ref().is_none_or(|set| set.is_live_in(&at.include, name));
        let is_excluded =
            || !self.exclude.is_empty() && self.exclude.last_match(&at.exclude, name, is_dir).is_some();
        ((matches || descends) && !is_excluded()).then_some(Interest { matches, descends })
    }

    /// Where the subdirectory `name` stands.
    #[inline]
    pub(super) fn cursors_below(&self, at: &Cursors, name: &str) -> Cursors {
        Cursors {
            include: self.include.as_ref().map(|set| set.enter(&at.include, name)).unwrap_or_default(),
            exclude: self.exclude.enter(&at.exclude, name),
            depth: at.depth + 1,
        }
    }
}
