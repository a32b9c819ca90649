//! What rules need to know of the disk.

use crate::Kind;

/// The directory that a list of rules is written for, by which a rule that cannot work is caught.
pub(crate) trait Ground {
    /// What follows the directory's own host path in `rule`, if the rule starts with it.
    fn strip_host_path<'a>(&self, rule: &'a str) -> Option<&'a str>;
    /// What is at `path`, with no link followed at its end.
    fn kind_at(&mut self, path: &str) -> Option<Kind>;
    fn exists(&self, path: &str) -> bool;
    /// The entries of a directory; none if no query could list it either.
    fn entries(&mut self, dir: &str) -> Result<Vec<(String, Kind)>, String>;
    fn destination(&mut self, link: &str) -> Destination;
    fn warn(&self, message: String);
}

/// The directory that a symlink leads to.
pub(crate) enum Destination {
    /// This one, in the ground.
    Inside(String),
    /// One in the workspace that the ground's rules cannot reach.
    Beyond,
    /// None in the workspace.
    Nowhere,
}
