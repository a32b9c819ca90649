//! One list of patterns, checked as it is read.

use super::{Ground, HookError, Kind};
use crate::path;
use crate::pattern::{Expansion, Folding, Glob, PatternSet, Rule};

/// Patterns in which the last match wins and `!` negates.
#[derive(Debug)]
pub(crate) struct RuleList {
    /// Where the operator wrote it.
    origin: String,
    pub(crate) patterns: PatternSet,
}

impl RuleList {
    pub(crate) fn parse<S: AsRef<str>>(
        origin: &str,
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
                    for dirs in glob.named_directories(budget)? {
                        refuse_links(&dirs, ground)?;
                    }
                }
                Ok(glob.add_to(&mut list.patterns, &dir, negated, budget)?)
            };
            add().map_err(|why| format!("{origin}: the rule `{rule}` is refused: {why}"))?;
        }
        Ok(list)
    }

    /// A list of what to lift the defaults from.
    pub(crate) fn allowing(origin: &str, rules: &[String], ground: &mut dyn Ground) -> Result<Self, String> {
        Self::parse(origin, rules, Folding::Caseless, Some(ground), &mut Expansion::default())
    }

    fn vet(&self, body: &str, glob: &Glob, dir: &str, ground: &mut dyn Ground) -> Result<(), String> {
        if let Some(rest) = ground.strip_host_path(body) {
            let rest = if rest.is_empty() { "*" } else { rest };
            return Err(format!("rules are relative to the root, not host paths; write `/{rest}`"));
        }
        // A bare name in a file is most often a general rule, and in a flag a path. In `--allow`
        // it may name a directory above the root.
        let means_a_path = glob.anchored || matches!(&*self.origin, "--hide" | "--deny");
        let name = glob.literal_name().filter(|_| means_a_path);
        let missing = match name {
            Some(name) => (!ground.exists(&path::join(dir, &name))).then(|| format!("`{body}`")),
            None => {
                (!dir.is_empty() && !ground.exists(dir)).then(|| format!("the directory `{dir}` of `{body}`"))
            }
        };
        if let Some(missing) = missing {
            let reach = match glob.anchored {
                true => "; the rule applies if it appears",
                false => " at the top; the rule applies at any depth",
            };
            ground.warn(format!("{}: {missing} does not exist{reach}", self.origin));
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

/// Fails at a symlink among a rule's leading directories, even one that a later `..` steps back from.
fn refuse_links(names: &[String], ground: &mut dyn Ground) -> Result<(), String> {
    let mut dir = String::new();
    for name in names {
        dir = if name == ".." { path::split(&dir).0.into() } else { path::join(&dir, name) };
        match ground.kind_at(&dir) {
            Some(Kind::Dir) => {}
            Some(Kind::Symlink) => {
                let advice = match ground.real_path(&dir) {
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
