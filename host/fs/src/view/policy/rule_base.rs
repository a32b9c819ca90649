//! What rules need to know of the directory that they are written for.

use crate::Kind;

/// The directory that a list of rules is relative to. Asking it catches a rule that cannot work.
pub(in crate::view) trait RuleBase {
    /// If `rule` starts with a host path that lies in the directory: the same rule from the directory.
    fn strip_host_path(&self, rule: &str) -> Option<String>;

    /// What is at `path`, with no link followed at its end. The rules are read again if that changes.
    fn kind_at(&mut self, path: &str) -> Option<Kind>;

    /// What is at `path` in any case or normal form, as a rule would match it.
    fn find(&mut self, path: &str) -> Presence;

    /// Where the symlink at `path` leads, if that is inside the directory.
    fn real_path(&self, path: &str) -> Option<String>;

    fn warn(&self, message: String);

    fn has_warned(&self, message: &str) -> bool;
}

/// Whether a rule's path names anything.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::view) enum Presence {
    Absent,
    Present(Kind),
    /// It lies in storage that is not asked about rules.
    Unknown,
}
