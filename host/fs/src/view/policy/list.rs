//! One list of patterns, checked as it is read.
//!
//! A rule that cannot work is refused with the spelling to use, and one that may not work gets a warning.

use super::readings::{Readings, arms, doubtful_character, readings};
use super::rule_base::Presence;
use super::{RuleBase, coverage};
use crate::pattern::{Expansion, Folding, Glob, PatternSet, Rule};
use crate::{HookError, Kind, limits, path};

/// Patterns in which the last match wins and `!` negates.
#[derive(Debug)]
pub(in crate::view) struct RuleList {
    /// Where the operator wrote it.
    origin: String,
    pub(crate) patterns: PatternSet,
}

/// What a list does to the entries on it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    Restrict,
    Allow,
}

impl RuleList {
    /// A list of what to hide or deny.
    pub(crate) fn restricting(
        origin: &str,
        rules: &[impl AsRef<str>],
        base: &mut dyn RuleBase,
        budget: &mut Expansion,
    ) -> Result<Self, String> {
        Self::parse(origin, rules, Folding::Caseless, |list, rule| {
            list.add_checked(rule, Effect::Restrict, base, budget)
        })
    }

    /// A list of what to lift the defaults from.
    pub(crate) fn allowing(origin: &str, rules: &[String], base: &mut dyn RuleBase) -> Result<Self, String> {
        let budget = &mut Expansion::default();
        Self::parse(origin, rules, Folding::Caseless, |list, rule| {
            list.add_checked(rule, Effect::Allow, base, budget)
        })
    }

    /// A list of what walks leave out.
    pub(crate) fn ignoring(origin: &str, rules: &[String], budget: &mut Expansion) -> Result<Self, String> {
        Self::parse(origin, rules, Folding::Composed, |list, rule| {
            let (negated, body) = Rule::split_negation(rule);
            let (glob, dir) = parse_rule(body)?;
            Ok(glob.add_to(&mut list.patterns, &dir, negated, budget)?)
        })
    }

    fn parse(
        origin: &str,
        rules: &[impl AsRef<str>],
        folding: Folding,
        mut add: impl FnMut(&mut Self, &str) -> Result<(), HookError>,
    ) -> Result<Self, String> {
        let mut list = Self { origin: origin.into(), patterns: PatternSet::new(folding) };
        for rule in rules.iter().map(AsRef::as_ref) {
            add(&mut list, rule).map_err(|why| format!("{origin}: the rule `{rule}` is refused: {why}"))?;
        }
        Ok(list)
    }

    fn add_checked(
        &mut self,
        rule: &str,
        effect: Effect,
        base: &mut dyn RuleBase,
        budget: &mut Expansion,
    ) -> Result<(), HookError> {
        let (negated, body) = Rule::split_negation(rule);
        limits::GLOB_BYTES.check(body.len())?;
        let loose = readings(body, budget)?;
        let (glob, dir) = parse_rule(body).map_err(|why| match loose.is_guess {
            true => format!("{why}; was {} meant?", listed(&loose.plain)).into(),
            false => why,
        })?;
        self.add_glob(&glob, &dir, negated, base, budget)?;

        if loose.all.is_empty() || self.is_real_name(body, (&glob, &dir), &loose, base) {
            self.warn_if_futile(&glob, &dir, effect, negated, base);
            for (glob, dir) in arms(body).iter().filter_map(|arm| parse_rule(arm).ok()) {
                self.warn_if_futile(&glob, &dir, effect, negated, base);
            }
        } else if effect == Effect::Restrict && !negated {
            self.add_readings(body, &loose, base, budget)?;
        } else {
            // A wider reading of this rule would uncover entries on a guess.
            let plain = listed(&loose.plain);
            base.warn(format!(
                "{}: `{rule}` is taken as it is written; write {plain} if that was meant",
                self.origin
            ));
        }
        Ok(())
    }

    /// Whether a rule that seems loosely written spells a name that really holds a comma or the like. A
    /// file that appears later never narrows a rule whose wider reading the operator was told of.
    fn is_real_name(
        &self,
        rule: &str,
        (glob, dir): (&Glob, &str),
        loose: &Readings,
        base: &mut dyn RuleBase,
    ) -> bool {
        loose.is_guess
            && !rule.contains(" # ")
            && !base.has_warned(&self.guess_warning(rule, loose))
            && glob.literal_name().is_some_and(|name| base.kind_at(&path::join(dir, &name)).is_some())
    }

    fn guess_warning(&self, rule: &str, loose: &Readings) -> String {
        let advice = "write it so, or escape the character that is part of the name with `\\`";
        format!("{}: `{rule}` is also read as {}; {advice}", self.origin, listed(&loose.plain))
    }

    fn add_readings(
        &mut self,
        rule: &str,
        loose: &Readings,
        base: &mut dyn RuleBase,
        budget: &mut Expansion,
    ) -> Result<(), HookError> {
        if loose.is_guess {
            base.warn(self.guess_warning(rule, loose));
        }
        let plain: foldhash::HashSet<_> = loose.plain.iter().collect();
        for reading in &loose.all {
            match parse_rule(reading) {
                Ok((glob, dir)) => {
                    self.add_glob(&glob, &dir, false, base, budget)?;
                    if plain.contains(reading) {
                        self.warn_if_futile(&glob, &dir, Effect::Restrict, false, base);
                    }
                }
                // A text on the way need not be a glob, and a guess that is none was a wrong guess.
                Err(_) if Glob::parse(reading).is_err() => {}
                Err(why) => return Err(why),
            }
        }
        Ok(())
    }

    fn add_glob(
        &mut self,
        glob: &Glob,
        dir: &str,
        negated: bool,
        base: &mut dyn RuleBase,
        budget: &mut Expansion,
    ) -> Result<(), HookError> {
        if let Some(rest) = base.strip_host_path(glob.text()) {
            let rest = if rest.is_empty() { "*" } else { &rest };
            Err(format!("rules are relative to the root, not host paths; write `/{rest}`"))?;
        }
        for names in glob.named_directories(budget)? {
            refuse_links(&names, base)?;
        }
        Ok(glob.add_to(&mut self.patterns, dir, negated, budget)?)
    }

    /// Warns of a rule that names nothing, or that names a symlink and so leaves its target readable.
    fn warn_if_futile(&self, glob: &Glob, dir: &str, effect: Effect, negated: bool, base: &mut dyn RuleBase) {
        let rule = glob.text();
        if let Some(character) = doubtful_character(rule) {
            base.warn(format!(
                "{}: the `{character}` in `{rule}` is taken as part of a name; give two rules apart, or escape it with `\\`",
                self.origin
            ));
        }
        // An allowance of a bare name may be for a directory above the root.
        let name = glob.literal_name().filter(|_| glob.anchored || effect == Effect::Restrict);
        let named = name.as_ref().map_or_else(|| dir.into(), |name| path::join(dir, name));
        let warning = match (base.find(&named), &name) {
            (Presence::Absent, Some(_)) if !glob.anchored => {
                format!("`{rule}` does not exist at the top; the rule applies at any depth")
            }
            (Presence::Absent, Some(_)) => format!("`{rule}` does not exist; the rule applies if it appears"),
            (Presence::Absent, None) => {
                format!("the directory `{dir}` of `{rule}` does not exist; the rule applies if it appears")
            }
            (Presence::Present(Kind::Symlink), Some(_)) if effect == Effect::Restrict && !negated => {
                let Some(target) = base.real_path(&named) else { return };
                format!(
                    "`{rule}` is a symlink, so the rule leaves what it leads to; add `/{target}` for that"
                )
            }
            _ => return,
        };
        base.warn(format!("{}: {warning}", self.origin));
    }

    /// Names the rule by which the list hides or denies an entry.
    pub(crate) fn explain(&self, path: &str, kind: Kind) -> String {
        coverage::explain(&self.patterns, &self.origin, path, kind)
    }

    pub(crate) fn cite(&self, rule: &Rule) -> String {
        format!("`{}` in {}", rule.text, self.origin)
    }
}

/// A rule without its `!`, as a glob and the path of its leading directories.
fn parse_rule(body: &str) -> Result<(Glob, String), HookError> {
    if let Some(rest) = body.strip_prefix("~/") {
        Err(format!("`~/` is not expanded; write the path from the root, like `/{rest}`"))?;
    }
    let glob = Glob::parse(body)?;
    let dir = glob.leading_from("").map_err(|_| "it leaves the root; write `/` and a path inside it")?;
    Ok((glob, dir))
}

fn listed(rules: &[String]) -> String {
    rules.iter().take(8).map(|rule| format!("`{rule}`")).collect::<Vec<_>>().join(" and ")
}

/// Fails at a symlink among a rule's leading directories, even one that a later `..` steps back from.
fn refuse_links(names: &[String], base: &mut dyn RuleBase) -> Result<(), String> {
    let mut dir = String::new();
    for name in names {
        dir = if name == ".." { path::split(&dir).0.into() } else { path::join(&dir, name) };
        let in_any_case = |base: &mut dyn RuleBase| match base.find(&dir) {
            Presence::Present(kind) => Some(kind),
            Presence::Absent | Presence::Unknown => None,
        };
        match base.kind_at(&dir).or_else(|| in_any_case(base)) {
            Some(Kind::Dir) => {}
            Some(Kind::Symlink) => {
                let advice = match base.real_path(&dir) {
                    Some(real) => format!("write `/{real}` in its place"),
                    None => format!("write `/{dir}` for the link itself"),
                };
                return Err(format!("`{dir}` is a symlink, and policy goes by real paths; {advice}"));
            }
            _ => break,
        }
    }
    Ok(())
}
