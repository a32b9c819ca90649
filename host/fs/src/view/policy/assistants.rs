//! The files in which people have told other assistants what not to read.
//!
//! They have git's syntax, and deny what they list. Like every rule of the policy they ignore case. Each
//! file is a list of its own, so a `!` in one never lifts another's rule.

use std::sync::Arc;

use crate::pattern::{Folding, PatternSet, Rule, parse_gitignore};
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
        let patterns = parse_gitignore(if excludes_all { "*" } else { text }, Folding::Caseless);
        Self { patterns, origin, reason: reason.into() }
    }

    /// The other files whose lines Cline takes as part of this one.
    pub(crate) fn included_files<'a>(name: &str, text: &'a str) -> impl Iterator<Item = &'a str> {
        let lines = if name == ".clineignore" { text } else { "" }.lines();
        lines.filter_map(|line| line.trim().strip_prefix("!include ")).map(str::trim)
    }

    /// The worst cost of judging one name, in the units of [`crate::cancel::PacedCancel`].
    pub(crate) fn cost(&self) -> usize {
        self.patterns.cost()
    }

    fn listing(&self, path: &str, kind: Kind) -> Option<&Rule> {
        self.patterns
            .last_match_at(path, matches!(kind, Kind::Dir | Kind::Symlink))
            .filter(|rule| !rule.negated)
    }
}

impl FsAccess for AssistantRules {
    fn check(&self, path: &str, kind: Kind) -> Result<Verdict, HookError> {
        Ok(self.listing(path, kind).map_or(Verdict::Allow, |_| Verdict::Deny(self.reason.clone())))
    }

    fn explain(&self, path: &str, kind: Kind) -> String {
        self.listing(path, kind).map(|rule| format!("`{}` in {}", rule.text, self.origin)).unwrap_or_default()
    }
}
