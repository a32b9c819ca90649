//! Lists of `hide` and `deny` patterns, as one policy.

use std::hash::Hash;

use super::{RuleBase, RuleList, coverage};
use crate::pattern::Expansion;
use crate::{FsAccess, HookError, Kind, Verdict};

/// The reason does not quote the rule, whose text may name other things.
const DENIED_BY_RULE: &str = "a deny rule of the workspace's policy covers it";

/// A policy of `hide` and `deny` globs, from [`View::rules`](crate::View::rules).
#[derive(Debug)]
pub struct Rules {
    /// Those that hide come first.
    lists: Vec<(RuleList, Verdict)>,
}

impl Rules {
    pub(in crate::view) fn new() -> Self {
        Self { lists: Vec::new() }
    }

    /// Each list comes with the place where it was written.
    pub(in crate::view) fn parse(
        hide: (&str, &[String]),
        deny: (&str, &[String]),
        base: &mut dyn RuleBase,
        budget: &mut Expansion,
    ) -> Result<Self, String> {
        let mut rules = Self::new();
        rules.add(Verdict::Hide, hide, base, budget)?;
        rules.add(Verdict::deny(DENIED_BY_RULE), deny, base, budget)?;
        Ok(rules)
    }

    pub(in crate::view) fn add(
        &mut self,
        verdict: Verdict,
        (origin, rules): (&str, &[impl AsRef<str>]),
        base: &mut dyn RuleBase,
        budget: &mut Expansion,
    ) -> Result<(), String> {
        if !rules.is_empty() {
            let list = RuleList::restricting(origin, rules, base, budget)?;
            self.lists.push((list, verdict));
            self.lists.sort_by_key(|(_, verdict)| *verdict != Verdict::Hide);
        }
        Ok(())
    }

    pub(in crate::view) fn is_empty(&self) -> bool {
        self.lists.is_empty()
    }

    pub(in crate::view) fn weight(&self) -> usize {
        self.lists.iter().map(|(list, _)| list.patterns.weight()).sum()
    }

    /// How the rules were read, for a digest. Their text does not settle that, since it can depend on what exists.
    pub(in crate::view) fn readings(&self) -> impl Hash {
        let rules = self.lists.iter().flat_map(|(list, _)| list.patterns.rules());
        (Vec::from_iter(rules.map(|rule| (&rule.text, rule.negated))), self.weight())
    }

    /// The worst cost of judging one name, in the units of [`crate::cancel::PacedCancel`].
    pub(in crate::view) fn cost(&self) -> usize {
        self.lists.iter().map(|(list, _)| list.patterns.cost()).sum()
    }

    fn strictest(&self, path: &str, kind: Kind) -> Option<&(RuleList, Verdict)> {
        self.lists.iter().find(|(list, _)| coverage::restricting(&list.patterns, path, kind).is_some())
    }
}

impl FsAccess for Rules {
    fn check(&self, path: &str, kind: Kind) -> Result<Verdict, HookError> {
        Ok(self.strictest(path, kind).map_or(Verdict::Allow, |(_, verdict)| verdict.clone()))
    }

    fn explain(&self, path: &str, kind: Kind) -> String {
        self.strictest(path, kind).map(|(list, _)| list.explain(path, kind)).unwrap_or_default()
    }
}
