//! What rules need to know of the disk.

use crate::Kind;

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
