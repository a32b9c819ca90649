//! Lists of `hide` and `deny` patterns, as one policy.

use super::{FsAccess, Ground, HookError, Kind, RuleList, Verdict};
use crate::pattern::{Expansion, Folding, Rule};

/// The reason does not quote the rule, whose text may name other things.
const DENIED_BY_RULE: &str = "a deny rule of the workspace's policy covers it";

/// A policy of `hide` and `deny` globs, from [`View::rules`](crate::View::rules).
#[derive(Debug)]
pub struct Rules {
    /// Those that hide come first.
    lists: Vec<(RuleList, Verdict)>,
}

impl Rules {
    pub(crate) fn new() -> Self {
        Self { lists: Vec::new() }
    }

    /// Each list comes with the place where it was written.
    pub(crate) fn parse(
        hide: (&str, &[String]),
        deny: (&str, &[String]),
        ground: &mut dyn Ground,
        budget: &mut Expansion,
    ) -> Result<Self, String> {
        let mut rules = Self::new();
        rules.add(Verdict::Hide, hide, ground, budget)?;
        rules.add(Verdict::deny(DENIED_BY_RULE), deny, ground, budget)?;
        Ok(rules)
    }

    pub(crate) fn add(
        &mut self,
        verdict: Verdict,
        (origin, rules): (&str, &[impl AsRef<str>]),
        ground: &mut dyn Ground,
        budget: &mut Expansion,
    ) -> Result<(), String> {
        if !rules.is_empty() {
            let list = RuleList::parse(origin, rules, Folding::Caseless, Some(ground), budget)?;
            self.lists.push((list, verdict));
            self.lists.sort_by_key(|(_, verdict)| *verdict != Verdict::Hide);
        }
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.lists.is_empty()
    }

    pub(crate) fn weight(&self) -> usize {
        self.lists.iter().map(|(list, _)| list.patterns.weight()).sum()
    }

    /// The worst cost of judging one name, in the units of [`crate::cancel::Pace`].
    pub(crate) fn cost(&self) -> usize {
        self.lists.iter().map(|(list, _)| list.patterns.cost()).sum()
    }

    fn strictest(&self, path: &str, kind: Kind) -> Option<(&RuleList, &Rule, &Verdict)> {
        self.lists.iter().find_map(|(list, verdict)| Some((list, list.listing(path, kind)?, verdict)))
    }
}

impl FsAccess for Rules {
    fn check(&self, path: &str, kind: Kind) -> Result<Verdict, HookError> {
        Ok(self.strictest(path, kind).map_or(Verdict::Allow, |(.., verdict)| verdict.clone()))
    }

    fn explain(&self, path: &str, kind: Kind) -> String {
        self.strictest(path, kind).map(|(list, rule, _)| list.cite(rule)).unwrap_or_default()
    }
}
