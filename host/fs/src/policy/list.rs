//! One list of patterns, checked as it is read.

use super::links::Links;
use super::{Destination, Ground, HookError, Kind};
use crate::path;
use crate::pattern::{Expansion, Folding, Glob, PatternSet, Rule};

/// Patterns in which the last match wins and `!` negates.
#[derive(Debug)]
pub(crate) struct RuleList {
    /// Where the operator wrote it.
    origin: String,
    pub(crate) patterns: PatternSet,
    pub(super) links: Links,
}

impl RuleList {
    /// A list whose rules match only the paths that they spell.
    pub(crate) fn parse<S: AsRef<str>>(
        origin: &str,
        rules: impl IntoIterator<Item = S>,
        folding: Folding,
        mut ground: Option<&mut dyn Ground>,
        budget: &mut Expansion,
    ) -> Result<Self, String> {
        let mut list =
            Self { origin: origin.into(), patterns: PatternSet::new(folding), links: Links::default() };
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
            add().map_err(|why| format!("{origin}: the rule `{rule}` is refused: {why}"))?;
        }
        Ok(list)
    }

    /// A list of what to lift the defaults from.
    pub(crate) fn allowing(origin: &str, rules: &[String], ground: &mut dyn Ground) -> Result<Self, String> {
        Self::parse(origin, rules, Folding::Caseless, Some(ground), &mut Expansion::default())
    }

    /// The same list, which also covers where its rules lead through symlinks. Only for one that tightens.
    pub(super) fn through_links(self, ground: &mut dyn Ground) -> Result<Self, String> {
        let links = Links::find(&self.patterns, ground).map_err(|why| format!("{}: {why}", self.origin))?;
        Ok(Self { links, ..self })
    }

    fn vet(&self, body: &str, glob: &Glob, dir: &str, ground: &mut dyn Ground) -> Result<(), String> {
        if let Some(rest) = ground.strip_host_path(body) {
            let rest = if rest.is_empty() { "*" } else { rest };
            return Err(format!("rules are relative to the root, not host paths; write `/{rest}`"));
        }
        if let Some(link) = first_link(&glob.leading, ground) {
            let advice = match ground.destination(&link) {
                Destination::Inside(real) => format!("write `/{real}` in its place"),
                Destination::Beyond | Destination::Nowhere => format!("write `/{link}` for the link itself"),
            };
            return Err(format!("`{link}` is a symlink, and policy goes by real paths; {advice}"));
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
        let is_dir = matches!(kind, Kind::Dir | Kind::Symlink);
        let direct = self.patterns.last_match_at(path, is_dir);
        let linked = self.links.listing(&self.patterns, path, is_dir);
        direct.into_iter().chain(linked).max_by_key(|rule| rule.order).filter(|rule| !rule.negated)
    }

    pub(crate) fn cite(&self, rule: &Rule) -> String {
        format!("`{}` in {}", rule.text, self.origin)
    }
}

/// The first symlink among a rule's leading directories, even one that a later `..` steps back from.
fn first_link(leading: &[String], ground: &mut dyn Ground) -> Option<String> {
    let mut dir = String::new();
    for name in leading {
        dir = if name == ".." { path::split(&dir).0.into() } else { path::join(&dir, name) };
        match ground.kind_at(&dir)? {
            Kind::Dir => {}
            Kind::Symlink => return Some(dir),
            _ => return None,
        }
    }
    None
}
