//! Policy goes by real paths, so a rule whose wildcards or braces pass through a symlink is made to
//! apply where the link leads as well.

use std::collections::{BTreeMap, BTreeSet};

use super::{Destination, Ground};
use crate::pattern::{Cursor, Folding, PatternSet, Rule};
use crate::{Kind, limits, path};

/// The steps that a system call counts for, where reading one name is one.
const CALL: usize = 256;

/// For each directory that links lead to, by its folded path: how far the rules had got at each.
#[derive(Debug, Default, Hash)]
pub(super) struct Links(BTreeMap<String, BTreeSet<Cursor>>);

impl Links {
    /// Lists only the directories that a pattern goes on from. `**` leads it into none, or each
    /// reading of such a rule would cost a walk of the whole tree.
    pub(super) fn find(patterns: &PatternSet, ground: &mut dyn Ground) -> Result<Self, String> {
        let (mut links, mut steps) = (Self::default(), 0);
        let mut spend = |more: usize| {
            steps += more;
            limits::RULE_STEPS.check(steps).map_err(|_| {
                let why = "its rules pass through too many directories to be checked for symlinks";
                format!("{why} (the limit is {} steps); spell more of each path", limits::RULE_STEPS.value)
            })
        };
        let mut pending = vec![(String::new(), patterns.start())];
        while let Some((dir, cursor)) = pending.pop() {
            if !patterns.names_a_directory(&cursor) {
                continue;
            }
            let entries = ground.entries(&dir)?;
            spend(CALL + entries.len())?;
            for (name, kind) in entries.iter().filter(|(_, kind)| matches!(kind, Kind::Dir | Kind::Symlink)) {
                spend(patterns.cost() / 128)?;
                let below = patterns.enter_by_name(&cursor, name);
                if below.is_empty() {
                    continue;
                }
                let path = path::join(&dir, name);
                let is_listed = patterns.last_match(&cursor, name, true).is_some_and(|rule| !rule.negated);
                if *kind == Kind::Dir {
                    pending.extend((!is_listed).then_some((path, below)));
                    continue;
                }
                spend(CALL)?;
                match ground.destination(&path) {
                    Destination::Inside(real) => {
                        let known = links.0.entry(Folding::Caseless.fold(&real).into()).or_default();
                        pending.extend(known.insert(below.clone()).then_some((real, below)));
                    }
                    Destination::Beyond if !is_listed => {
                        return Err(format!(
                            "a rule passes through `{path}`, a symlink that leaves this directory, and policy \
                             goes by real paths; add `/{path}` for the link, and cover its target from above"
                        ));
                    }
                    Destination::Beyond | Destination::Nowhere => {}
                }
            }
        }
        Ok(links)
    }

    pub(super) fn count(&self) -> usize {
        self.0.values().map(BTreeSet::len).sum()
    }

    /// The last rule that lists the entry at `path` under a link's name. A `!` there only spares it.
    #[inline]
    pub(super) fn listing<'a>(&self, patterns: &'a PatternSet, path: &str, is_dir: bool) -> Option<&'a Rule> {
        if self.0.is_empty() {
            return None;
        }
        let (dir, name) = path::split(path);
        let dir = Folding::Caseless.fold(dir);
        let reached = [""].into_iter().chain(path::ancestry(&dir)).filter_map(|real| {
            let rest = path::strip_dir(&dir, real)?;
            Some(self.0.get(real)?.iter().map(move |cursor| patterns.descend(cursor.clone(), rest)))
        });
        let rules = reached.flatten().filter_map(|cursor| patterns.last_match(&cursor, name, is_dir));
        rules.filter(|rule| !rule.negated).max_by_key(|rule| rule.order)
    }
}
