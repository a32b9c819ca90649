//! The files in which people have told other assistants what not to read.
//!
//! They have git's syntax, and deny what they list. Like every rule of the policy they ignore case, and
//! cover what a loosely written line plainly meant. Each file is a list of its own, so a `!` in one never lifts another's rule.

use std::sync::Arc;

use super::coverage;
use super::readings::readings;
use crate::pattern::{Expansion, Folding, Glob, PatternSet, parse_gitignore_with};
use crate::{FsAccess, HookError, Kind, Verdict};

pub(in crate::view) const ASSISTANT_FILES: [&str; 7] = [
    ".aiexclude",
    ".aiignore",
    ".clineignore",
    ".codeiumignore",
    ".cursorignore",
    ".geminiignore",
    ".rooignore",
];

/// The rules of one such file.
pub(in crate::view) struct AssistantRules {
    patterns: PatternSet,
    /// Where the file is, for the operator.
    origin: String,
    reason: Arc<str>,
}

impl AssistantRules {
    /// Callers know the file as `shown_as`.
    pub(crate) fn parse(name: &str, text: &str, origin: String, shown_as: &str) -> Self {
        // Gemini Code Assist documents an empty file as excluding everything.
        let excludes_all = name == ".aiexclude" && text.trim().is_empty();
        let reason = match excludes_all {
            true => format!("{shown_as} is empty, which keeps all under it from assistants"),
            false => format!("{shown_as} keeps it from assistants"),
        };
        let budget = &mut Expansion::in_step_with(text.len());
        // Git would take a file with old Mac line ends for one line.
        let text = &if excludes_all { "*".into() } else { text.replace('\r', "\n") };
        let patterns =
            parse_gitignore_with(text, Folding::Caseless, |set, line| add_readings(set, line, budget));
        Self { patterns, origin, reason: reason.into() }
    }

    /// The other files whose lines Cline takes as part of this one.
    pub(crate) fn included_files<'a>(name: &str, text: &'a str) -> impl Iterator<Item = &'a str> {
        let lines = if name == ".clineignore" { text } else { "" }.lines();
        lines.filter_map(|line| line.trim().strip_prefix("!include ")).map(str::trim)
    }

    pub(crate) fn weight(&self) -> usize {
        self.patterns.weight()
    }

    /// The worst cost of judging one name, in the units of [`crate::cancel::PacedCancel`].
    pub(crate) fn cost(&self) -> usize {
        self.patterns.cost()
    }
}

/// Adds what a line such as `./secrets/ # keys` or `*.{csv,db}` meant, though git would match nothing by it.
fn add_readings(set: &mut PatternSet, line: &str, budget: &mut Expansion) {
    // With no wildcard beside it, a comma is as likely to be part of a name.
    if line.contains([',', ';', '|']) && !line.contains(['*', '{']) {
        return;
    }
    let mut meant = readings(line, budget).map(|loose| loose.all).unwrap_or_default();
    meant.extend((line.starts_with("./") || line.contains('{')).then(|| line.into()));
    for glob in meant.iter().filter(|text| !text.starts_with('#')).filter_map(|text| Glob::parse(text).ok()) {
        // The line still means what it does to git, if a reading of it is no valid rule.
        if let Ok(dir) = glob.leading_from("") {
            _ = glob.add_to(set, &dir, false, budget);
        }
    }
}

impl FsAccess for AssistantRules {
    fn check(&self, path: &str, kind: Kind) -> Result<Verdict, HookError> {
        let rule = coverage::restricting(&self.patterns, path, kind);
        Ok(rule.map_or(Verdict::Allow, |_| Verdict::Deny(self.reason.clone())))
    }

    fn explain(&self, path: &str, kind: Kind) -> String {
        coverage::explain(&self.patterns, &self.origin, path, kind)
    }
}
