//! Lets a script use the host's paths as well as its own.
//!
//! To a script a leading `/` is the root, and yet its author may know the same files by their paths on the
//! host. So an absolute path that lies in a served directory of the host's is taken as the host's. Only that
//! whole directory's path counts, never a part of it, so a script cannot find it by looking around.
//!
//! The two readings clash if the view has an entry at that same path, as when `/app` is served and holds an
//! `app`. A script can make `/app` from the relative `app` without knowing anything of the host, so the
//! entry wins unless the script itself spells the path. A hidden entry is absent here as everywhere.

use std::sync::Arc;

use super::reader::ViewReader;
use super::resolve::Resolve;
use crate::{Error, path};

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

    fn has_any_in(&self, dir: &str) -> bool {
        self.0.iter().any(|spelled| path::strip_dir(spelled, dir).is_some())
    }
}

impl ViewReader {
    /// The view's own spelling of a path or pattern, if a script means it as the host's.
    pub(crate) fn respell_host_path(&mut self, asked: &str) -> Result<Option<String>, Error> {
        let state = &self.session.0;
        let Some(spelled) = state.spelled_paths.as_ref().filter(|_| asked.starts_with('/')) else {
            return Ok(None);
        };
        let in_view = |host_path: &str| {
            let in_workspace = state.config.host_paths.to_workspace(host_path)?;
            Some(format!("/{}", path::strip_dir(&in_workspace, &state.root)?))
        };
        let Some(respelled) = in_view(asked) else { return Ok(None) };
        let served = path::ancestry(asked).find(|dir| in_view(dir).is_some()).unwrap_or(asked);
        if spelled.has_any_in(served) {
            return Ok(Some(respelled));
        }
        match self.resolve(served.trim_start_matches('/'), Resolve { follow: false, ..Resolve::ENTRY }) {
            Err(Error::NotFound { .. } | Error::NotADirectory { .. }) => Ok(Some(respelled)),
            Ok(_) | Err(Error::AccessDenied { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
