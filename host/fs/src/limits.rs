//! Bounds on what a request or a file can make the host do.

use crate::Error;

/// A named bound. The error for input past it gives the name and the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Limit {
    pub(crate) name: &'static str,
    pub(crate) value: usize,
}

impl Limit {
    pub(crate) const fn new(name: &'static str, value: usize) -> Self {
        Self { name, value }
    }

    pub(crate) fn check(self, amount: usize) -> Result<(), Error> {
        if amount > self.value { Err(self.exceeded()) } else { Ok(()) }
    }

    pub(crate) fn exceeded(self) -> Error {
        Error::LimitExceeded { limit: self.name, value: self.value as u64 }
    }
}

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

pub(crate) const PATH_BYTES: Limit = Limit::new("bytes in a path", 64 * KIB);
pub(crate) const PATH_DEPTH: Limit = Limit::new("directories in a path", 1024);
pub(crate) const LIST_ITEMS: Limit = Limit::new("patterns or paths in a list", 10_000);
pub(crate) const GREP_PATHS: Limit = Limit::new("paths in a grep", 100_000);
pub(crate) const GLOB_BYTES: Limit = Limit::new("bytes in a glob", 64 * KIB);
pub(crate) const GLOB_DEPTH: Limit = Limit::new("levels of braces in a glob", 32);
pub(crate) const GLOB_EXPANSION: Limit =
    Limit::new("characters in a list of globs once braces are expanded", MIB);
pub(crate) const REGEX_BYTES: Limit = Limit::new("bytes in a regular expression", 256 * KIB);
pub(crate) const REGEX_DEPTH: Limit = Limit::new("levels of nesting in a regular expression", 128);
pub(crate) const REGEX_CLASSES: Limit = Limit::new("classes in a regular expression", 2048);
pub(crate) const REGEX_WIDE_CLASSES: Limit =
    Limit::new("Unicode properties and wide ranges in a regular expression", 64);
pub(crate) const REGEX_PROGRAM: Limit = Limit::new("bytes in a compiled regular expression", 16 * MIB);
pub(crate) const CONTEXT_LINES: Limit = Limit::new("lines of context", 10_000);
pub(crate) const LINE_BYTES: Limit = Limit::new("bytes in a line", 64 * MIB);
pub(crate) const OUTLINED_BYTES: Limit = Limit::new("bytes in a file to outline", 16 * MIB);
pub(crate) const SYMBOL_NAME_BYTES: Limit = Limit::new("bytes in a name", 4 * KIB);
/// In base64 this is 5 MB, the most that the strictest of the models' APIs takes.
pub(crate) const IMAGE_BYTES: Limit = Limit::new("bytes in an image", 3_750_000);
/// Past this, an API refuses the whole conversation and not just the picture.
pub(crate) const IMAGE_SIDE: Limit = Limit::new("pixels on a side of an image", 8000);
pub(crate) const PAGE_BYTES: Limit = Limit::new("bytes in a page", 64 * MIB);
pub(crate) const CONFIG_BYTES: Limit =
    Limit::new("bytes of ignore and policy files in force in one directory", 4 * MIB);
pub(crate) const PROVIDER_BYTES: Limit = Limit::new("bytes in a provider's file or listing", 256 * MIB);
pub(crate) const SPELLINGS: Limit =
    Limit::new("directories that a glob's leading names match in any case", 64);

/// Symlinks followed for one path, as on Linux. A longer chain counts as a loop.
pub(crate) const SYMLINK_HOPS: usize = 40;
