//! Ignore rules, layered as a walk descends. They keep out noise and protect nothing.

use std::sync::Arc;

use crate::pattern::{Cursor, PatternSet, Rule};

const VERSION_CONTROL: [&str; 4] = [".git", ".hg", ".svn", ".jj"];
const BUILT_IN: [&str; 7] =
    ["node_modules", "__pycache__", ".venv", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache"];

pub(in crate::view) fn is_version_control(name: &str) -> bool {
    VERSION_CONTROL.contains(&name)
}

/// The kinds of ignore list, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::view) enum Rank {
    Operator,
    Config,
    DotIgnore,
    GitIgnore,
    GitExclude,
}

#[derive(Debug)]
pub(in crate::view) struct IgnoreList {
    pub(crate) rank: Rank,
    pub(crate) origin: String,
    pub(crate) patterns: PatternSet,
}

/// What the ignore rules say of an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::view) enum IgnoreStatus {
    Unlisted,
    Ignored,
    /// A `!` rule brings it back, even if it turns out to be a cache.
    Kept,
}

/// The lists in force in one directory: strongest first, and deepest first within a rank.
#[derive(Clone, Debug, Default)]
pub(in crate::view) struct IgnoreStack(Vec<(Arc<IgnoreList>, Cursor)>);

impl IgnoreStack {
    /// Adds a list that is relative to this directory.
    pub(crate) fn push(&mut self, list: &Arc<IgnoreList>) {
        let at = self.0.partition_point(|(stronger, _)| stronger.rank < list.rank);
        self.0.insert(at, (list.clone(), list.patterns.start()));
    }

    /// Git's rules stop at a nested repository.
    pub(crate) fn start_repository(&mut self) {
        self.0.retain(|(list, _)| list.rank < Rank::GitIgnore);
    }

    pub(crate) fn enter(&self, name: &str) -> Self {
        let entered = self.0.iter().filter_map(|(list, cursor)| {
            let cursor = list.patterns.enter(cursor, name);
            list.patterns.is_live(&cursor).then(|| (list.clone(), cursor))
        });
        Self(entered.collect())
    }

    /// Both stacks' lists, for one directory.
    pub(crate) fn merged(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self.0.sort_by_key(|(list, _)| list.rank);
        self
    }

    /// The worst cost of judging one name, in the units of [`crate::cancel::PacedCancel`].
    pub(crate) fn cost(&self) -> usize {
        self.0.iter().map(|(list, _)| list.patterns.cost()).sum()
    }

    pub(crate) fn deciding(&self, name: &str, is_dir: bool) -> Option<(&IgnoreList, &Rule)> {
        self.0
            .iter()
            .find_map(|(list, cursor)| Some((&**list, list.patterns.last_match(cursor, name, is_dir)?)))
    }

    pub(crate) fn status(&self, name: &str, is_dir: bool) -> IgnoreStatus {
        match self.deciding(name, is_dir) {
            Some((_, rule)) if rule.negated => IgnoreStatus::Kept,
            Some(_) => IgnoreStatus::Ignored,
            None if is_version_control(name) || BUILT_IN.contains(&name) => IgnoreStatus::Ignored,
            None => IgnoreStatus::Unlisted,
        }
    }
}
