//! Lists of `hide` and `deny` patterns.

use std::sync::Arc;

use super::{FsAccess, HookError, Kind, Verdict};
use crate::path;
use crate::pattern::{Expansion, Folding, Glob, PatternSet, Rule};

/// The directory that a list of rules is written for, by which a rule that cannot work is caught.
pub(crate) trait Ground {
    /// What follows the directory's own host path in `rule`, if the rule starts with it.
    fn strip_host_path<'a>(&self, rule: &'a str) -> Option<&'a str>;
    /// What is at `path`, with no link followed at its end.
    fn kind_at(&mut self, path: &str) -> Option<Kind>;
    fn exists(&self, path: &str) -> bool;
    /// Where the symlink at `path` leads, if that is inside the directory.
    fn real_path(&self, path: &str) -> Option<String>;
    fn warn(&self, message: String);
}

/// Patterns in which the last match wins and `!` negates.
#[derive(Debug)]
pub(crate) struct RuleList {
    /// Where the operator wrote it.
    origin: String,
    pub(crate) patterns: PatternSet,
}

impl RuleList {
    pub(crate) fn parse<S: AsRef<str>>(
        origin: impl Into<String>,
        rules: impl IntoIterator<Item = S>,
        folding: Folding,
        ground: Option<&mut dyn Ground>,
    ) -> Result<Self, String> {
        Self::parse_within(origin, rules, folding, ground, &mut Expansion::default())
    }

    pub(super) fn parse_within<S: AsRef<str>>(
        origin: impl Into<String>,
        rules: impl IntoIterator<Item = S>,
        folding: Folding,
        mut ground: Option<&mut dyn Ground>,
        budget: &mut Expansion,
    ) -> Result<Self, String> {
        let mut list = Self { origin: origin.into(), patterns: PatternSet::new(folding) };

        for rule in rules {
            let rule = rule.as_ref();
            let mut add = || -> Result<(), HookError> {
                let (negated, body) = Rule::split_negation(rule);
                if let Some(rest) = body.strip_prefix("~/") {
                    Err(format!("`~/` is not expanded; write the path from the root, like `/{rest}`"))?;
                }
                let glob = Glob::parse(body)?;
                let dir = glob
                    .leading_from("")
                    .map_err(|_| "it leaves the root; write `/` and a path inside it")?;
                if let Some(ground) = ground.as_deref_mut() {
                    list.vet(body, &glob, &dir, ground)?;
                }
                Ok(glob.add_to(&mut list.patterns, &dir, negated, budget)?)
            };
            add().map_err(|why| format!("{}: the rule `{rule}` is refused: {why}", list.origin))?;
        }
        Ok(list)
    }

    fn vet(&self, body: &str, glob: &Glob, dir: &str, ground: &mut dyn Ground) -> Result<(), String> {
        if let Some(rest) = ground.strip_host_path(body) {
            let rest = if rest.is_empty() { "*" } else { rest };
            return Err(format!("rules are relative to the root, not host paths; write `/{rest}`"));
        }
        for above in path::ancestry(dir) {
            match ground.kind_at(above) {
                Some(Kind::Dir) => {}
                Some(Kind::Symlink) => {
                    let advice = match ground.real_path(above) {
                        Some(real) => format!("write `/{real}` in its place"),
                        None => format!("write `/{above}` for the link itself"),
                    };
                    return Err(format!("`{above}` is a symlink, and policy goes by real paths; {advice}"));
                }
                _ => break,
            }
        }
        // A bare name in a file is most often a general rule, and in a flag a path.
        if let Some(name) = glob.literal_name()
            && (glob.anchored || self.origin.starts_with("--"))
            && !ground.exists(&path::join(dir, &name))
        {
            let reach = if glob.anchored { "if it appears" } else { "at any depth" };
            ground.warn(format!("{}: `{body}` does not exist; the rule applies {reach}", self.origin));
        }
        Ok(())
    }

    /// The rule that puts the entry on the list.
    #[inline]
    pub(crate) fn listing(&self, path: &str, kind: Kind) -> Option<&Rule> {
        let rule = self.patterns.last_match_at(path, matches!(kind, Kind::Dir | Kind::Symlink));
        rule.filter(|rule| !rule.negated)
    }

    pub(crate) fn cite(&self, rule: &Rule) -> String {
        format!("`{}` in {}", rule.text, self.origin)
    }
}

/// A policy of `hide` and `deny` globs, from [`View::rules`](crate::View::rules).
#[derive(Debug)]
pub struct Rules {
    lists: Vec<(RuleList, Verdict)>,
}

impl Rules {
    pub(crate) fn new() -> Self {
        Self { lists: Vec::new() }
    }

    pub(crate) fn hiding(self, list: RuleList) -> Self {
        self.with(list, Verdict::Hide)
    }

    // The reason does not quote the rule, whose text may name other things.
    pub(crate) fn denying(self, list: RuleList) -> Self {
        self.with(list, Verdict::Deny(Arc::from("a deny rule of the workspace's policy covers it")))
    }

    fn with(mut self, list: RuleList, verdict: Verdict) -> Self {
        if !list.patterns.is_empty() {
            self.lists.push((list, verdict));
            self.lists.sort_by_key(|(_, verdict)| *verdict != Verdict::Hide);
        }
        self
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
