//! Which rule of a list covers an entry.
//!
//! A rule that covers `a.csv` also covers `a.csv.gz`, which queries read as the same text. So a compressed file has
//! several names, and rules that match different ones may disagree. Each function here settles that on the safe side.

use crate::pattern::{PatternSet, Rule};
use crate::{Kind, compressed};

/// The place in the list of the last rule that matches each of an entry's names, from its own inwards.
#[inline]
fn last_matches(patterns: &PatternSet, path: &str, kind: Kind) -> impl Iterator<Item = usize> {
    let own = patterns.last_position_at(path, matches!(kind, Kind::Dir | Kind::Symlink));
    let original = compressed::original(path).filter(|_| kind != Kind::Dir);
    let originals = original.into_iter().flat_map(compressed::with_originals);
    own.into_iter().chain(originals.filter_map(|path| patterns.last_position_at(path, false)))
}

/// The rule by which a list hides or denies an entry. A later `!a.csv.gz` lifts `*.csv` from that file, but
/// `!a.csv` does not lift `*.gz`.
#[inline]
pub(super) fn restricting<'a>(patterns: &'a PatternSet, path: &str, kind: Kind) -> Option<&'a Rule> {
    let mut last_negation = None;
    for at in last_matches(patterns, path, kind) {
        let rule = &patterns.rules()[at];
        if rule.negated {
            last_negation = last_negation.max(Some(at));
        } else if last_negation < Some(at) {
            return Some(rule);
        }
    }
    None
}

/// Whether a list lifts the defaults from an entry. The last rule that matches any of its names decides.
#[inline]
pub(super) fn is_allowing(patterns: &PatternSet, path: &str, kind: Kind) -> bool {
    last_matches(patterns, path, kind).max().is_some_and(|at| !patterns.rules()[at].negated)
}

/// Names the rule that [restricts](restricting) an entry, and the name by which it does if that is not the entry's own.
pub(super) fn explain(patterns: &PatternSet, origin: &str, path: &str, kind: Kind) -> String {
    let Some(rule) = restricting(patterns, path, kind) else { return String::new() };
    let is_matched =
        |name: &&str| patterns.last_match_at(name, false).is_some_and(|last| std::ptr::eq(last, rule));
    match compressed::with_originals(path).find(is_matched).filter(|name| *name != path) {
        Some(name) => {
            format!("`{}` in {origin}, as a compressed `{}`", rule.text, crate::path::split(name).1)
        }
        None => format!("`{}` in {origin}", rule.text),
    }
}
