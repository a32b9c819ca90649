//! The names of compressed files.
//!
//! `a.csv.gz` holds `a.csv`, so the policy judges it under that name too, and an extractor for that name is given
//! what the decompressor writes.

use crate::pattern::Folding;

const ENDINGS: [&str; 5] = ["gz", "bz2", "xz", "zst", "zstd"];
/// These promise a tar, but a file that holds anything else is read as any compressed one is.
const TAR_ENDINGS: [&str; 4] = ["tgz", "tbz2", "txz", "tzst"];

/// The glob for a decompressor. The policy judges each file that it matches under the name inside it too.
pub fn compressed_glob() -> String {
    format!("*.{{{},{}}}", ENDINGS.join(","), TAR_ENDINGS.join(","))
}

/// The path of the file that a compressed one holds.
#[inline]
pub(crate) fn original(path: &str) -> Option<&str> {
    // Every entry of a walk comes through here, and the last letter spares nearly all of them the rest.
    if !path.ends_with(['z', 'Z', '2', 't', 'T', 'd', 'D']) {
        return None;
    }
    without_ending(path, &[&ENDINGS, &TAR_ENDINGS])
}

/// As [`original`], unless the name says that the file holds a tar.
pub(crate) fn single_original(path: &str) -> Option<&str> {
    without_ending(path, &[&ENDINGS])
}

#[inline]
fn without_ending<'a>(path: &'a str, lists: &[&[&str]]) -> Option<&'a str> {
    let (rest, ending) = path.rsplit_once('.')?;
    // It is folded as an extractor's globs are, so no spelling is decompressed and yet escapes the policy.
    let is_listed = Folding::Caseless.with(ending, |ending| lists.iter().any(|list| list.contains(&ending)));
    (is_listed && !rest.is_empty() && !rest.ends_with('/')).then_some(rest)
}

/// The path itself, and then each that it holds: `a.gz.xz`, `a.gz` and `a`.
#[inline]
pub(crate) fn with_originals(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| original(path))
}
