//! Lets a script use the host's paths as well as its own.
//!
//! To a script a leading `/` is the root, and yet its author may know the same files by their paths on the
//! host. So an absolute path that lies in a served directory of the host's is taken as the host's. Only that
//! whole directory's path counts, never a part of it, so a script cannot find it by looking around.
//!
//! The two readings clash if the view has an entry at that same path, as when `/app` is served and holds an
//! `app`. A script can make `/app` from the relative `app` without knowing anything of the host, so the
//! entry wins unless the script itself spells the path. A hidden entry is absent here as everywhere.
//! `resolve` makes that choice.

use std::sync::Arc;

use crate::path;

const QUOTES: [char; 3] = ['"', '\'', '`'];
/// A script's text is untrusted, and what it spells is compared at each clash.
const MOST_SPELLED: usize = 1024;

/// The absolute paths that a script spells out.
#[derive(Clone)]
pub(super) struct SpelledPaths(Arc<[String]>);

impl SpelledPaths {
    /// Takes each of the texts, and each quoted string in them, that starts with `/`.
    pub(super) fn find<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let absolute = texts.flat_map(|text| text.split(QUOTES)).filter(|piece| piece.starts_with('/'));
        Self(absolute.take(MOST_SPELLED).map(Into::into).collect())
    }

    pub(super) fn has_any_in(&self, dir: &str) -> bool {
        self.0.iter().any(|spelled| path::strip_dir(spelled, dir).is_some())
    }
}
