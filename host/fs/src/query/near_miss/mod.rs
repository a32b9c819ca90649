//! Finds the entries that a path which named nothing probably meant, for its error to offer.
//!
//! The search has two stages. It first looks in the directories that the path may have meant: its own, and
//! those that its last few directories spell from the root, which is how a path from another machine is
//! found. Unless that gives the path itself, it then goes through the tree level by level, from the nearest
//! directory and from the root, and stays out of what is ignored.
//!
//! The search ends when its budget is spent. The budget counts only the entries that the view shows, and
//! never the clock. So the offer is the same with an index or without, and whatever is hidden.

mod likeness;

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;

use likeness::{Distance, Likeness, Sought, fold};

use crate::view::{Child, Children, Dir, Enter, Entered, Resolve, Session, ViewReader};
use crate::{Error, Kind, View, path};

const MOST_OFFERED: usize = 3;
/// In entries. It covers the Linux tree.
const BUDGET: usize = 150_000;
/// For all the searches of a view that [shares one](View::sharing_near_miss_budget), and what each counts for
/// in that besides its entries.
const SHARED_BUDGET: usize = 2 * BUDGET;
const START_COST: usize = 500;
/// What listing a directory counts for, and what it does where that is a call to an embedder's provider.
const DIR_COST: usize = 10;
const PROVIDED_DIR_COST: usize = 3_000;
/// What an entry counts for under a hook or over a provider, which are the embedder's code and may be slow.
const HOOKED_ENTRY_COST: usize = 15;

/// What a query's path can name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Files,
    FilesOrDirs,
}

/// Fills in the entries that an error offers, if it is of a kind that does. The error stands whatever goes
/// wrong with the search.
pub(super) fn offer(view: &View, session: &Session, mut error: Error, wanted: Wanted) -> Error {
    let (asked, nearest, similar) = match &mut error {
        Error::NotFound { path, nearest, dangling_link: None, similar } => {
            (&**path, Some(&**nearest), similar)
        }
        // A pattern can be outside the root too, and then its leading directories are the path.
        Error::OutsideRoot { path, similar } => {
            (path.split_once(['*', '{']).map_or(&**path, |(start, _)| path::split(start).0), None, similar)
        }
        _ => return error,
    };
    let spent = view.near_misses_spent();
    let budget = spent.map_or(BUDGET, |spent| SHARED_BUDGET.saturating_sub(spent.load(Relaxed)).min(BUDGET));
    if budget > 0
        && let Some(sought) = Sought::new(asked)
    {
        let mut search = Search {
            session,
            reader: session.reader(),
            sought: &sought,
            wanted,
            left: budget,
            entry_cost: if view.has_hooks() { HOOKED_ENTRY_COST } else { 1 },
            best: Vec::new(),
        };
        let result = search.run(asked, nearest);
        spent.inspect(|spent| _ = spent.fetch_add(budget - search.left + START_COST, Relaxed));
        *similar = result.map(|()| search.into_paths()).unwrap_or_default();
    }
    error
}

struct Search<'a> {
    session: &'a Session,
    reader: ViewReader,
    sought: &'a Sought,
    wanted: Wanted,
    /// What is left of the budget.
    left: usize,
    entry_cost: usize,
    /// The best so far, in order.
    best: Vec<(Likeness, Distance, String)>,
}

impl Search<'_> {
    fn run(&mut self, asked: &str, nearest: Option<&str>) -> Result<(), Error> {
        let root = self.start_at(".")?;
        let nearest = nearest.filter(|dir| *dir != ".").and_then(|dir| self.start_at(dir).ok());
        if let Some((dir, _)) = &nearest {
            let parent = self.reader.resolve(path::split(asked).0, Resolve::ENTRY);
            self.examine(dir, parent.is_ok_and(|parent| parent.path == dir.path()), false)?;
        }
        let dirs = &self.sought.dirs;
        for first in 0..dirs.len().max(1) {
            if let Some(dir) = self.descend(&root.0, &dirs[first..])? {
                self.examine(&dir, true, false)?;
            }
        }
        if self.best.first().is_some_and(|(likeness, ..)| *likeness == Likeness::SamePath) {
            return Ok(());
        }
        self.examine(&root.0, false, root.1)?;
        let nearest_path = nearest.as_ref().map(|(dir, _)| dir.path().to_owned());
        let mut queue: VecDeque<_> = nearest.into_iter().chain([root]).collect();
        while let Some((parent, ignore_rules)) = queue.pop_front() {
            let mut children = Children::of(&parent).of_kind(true);
            while let Some(child) = self.next_child(&mut children)? {
                if nearest_path != Some(child.path())
                    && let Some(dir) = self.enter(&parent, &child, ignore_rules)?
                    && self.examine(&dir, false, ignore_rules)?
                {
                    queue.push_back((dir, ignore_rules));
                }
            }
        }
        Ok(())
    }

    /// The directory at `path`, listed, and whether the ignore rules apply under it.
    fn start_at(&mut self, path: &str) -> Result<(Dir, bool), Error> {
        let found = self.reader.resolve(path, Resolve::start(true))?;
        Ok((self.reader.listed(found.dir()?)?, found.ignore_rules(true)?))
    }

    /// The directory that folded `names` lead to from `from`, ignored or not.
    fn descend(&mut self, from: &Dir, names: &[String]) -> Result<Option<Dir>, Error> {
        let Some((name, rest)) = names.split_first() else { return Ok(Some(from.clone())) };
        let mut children = Children::of(from).of_kind(true);
        while let Some(child) = self.next_child(&mut children)? {
            if fold(child.name()) == *name
                && let Some(dir) = self.enter(from, &child, false)?
                && let Some(found) = self.descend(&dir, rest)?
            {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The next visible entry, while the budget lasts.
    fn next_child<'c>(&mut self, children: &mut Children<'c>) -> Result<Option<Child<'c>>, Error> {
        let child = if self.left == 0 { None } else { self.reader.next_child(children)? };
        self.left = self.left.saturating_sub(child.as_ref().map_or(0, |_| self.entry_cost));
        Ok(child)
    }

    fn enter(&mut self, parent: &Dir, child: &Child<'_>, ignore_rules: bool) -> Result<Option<Dir>, Error> {
        if child.omission(ignore_rules).is_some() {
            return Ok(None);
        }
        self.session.cancel().check()?;
        let cost = if parent.may_block(self.session) { PROVIDED_DIR_COST } else { DIR_COST };
        self.left = self.left.saturating_sub(cost);
        Ok(match self.reader.enter(child, Enter { list: true, ignore_rules })? {
            Entered::Open(dir) => Some(dir),
            Entered::Ignored | Entered::Closed(_) => None,
        })
    }

    /// Compares a directory's entries with the path, and says whether any of them is a directory.
    fn examine(&mut self, dir: &Dir, is_in_place: bool, ignore_rules: bool) -> Result<bool, Error> {
        let (mut children, mut has_dirs, mut distance) = (Children::of(dir), false, None);
        while let Some(child) = self.next_child(&mut children)? {
            let is_dir = child.kind() == Kind::Dir;
            has_dirs |= is_dir;
            if (!is_dir || self.wanted == Wanted::FilesOrDirs)
                && child.omission(ignore_rules).is_none()
                && let Some(likeness) = self.sought.likeness(child.name(), is_in_place)
            {
                let distance = *distance.get_or_insert_with(|| self.sought.distance(dir.path()));
                self.best.push((likeness, distance, child.path() + if is_dir { "/" } else { "" }));
                self.keep_the_best();
            }
        }
        Ok(has_dirs)
    }

    /// An entry can be met in both stages, and counts once.
    fn keep_the_best(&mut self) {
        self.best.sort();
        for (likeness, distance, path) in std::mem::take(&mut self.best) {
            if self.best.len() < MOST_OFFERED && self.best.iter().all(|(.., kept)| *kept != path) {
                self.best.push((likeness, distance, path));
            }
        }
    }

    /// A weak likeness is offered only for want of a better.
    fn into_paths(self) -> Vec<String> {
        let weakest = self.best.first().map(|(best, ..)| match best {
            Likeness::OtherExtension => Likeness::SameNameElsewhere,
            best => *best,
        });
        self.best
            .into_iter()
            .filter(|(likeness, ..)| Some(*likeness) <= weakest)
            .map(|(.., path)| path)
            .collect()
    }
}
