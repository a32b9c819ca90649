//! Finding entries by name. The builder fills in a WIT request, and its last call fetches the pages.

use crate::raw::search;
use crate::raw::types::GlobRequest;
use crate::rows::{ALL, options, walk_options};
use crate::{GlobKind, Result, Rows, Sort, Stream};

/// Finds entries by name. With no `/`, the pattern matches a name at any depth.
pub fn glob(pattern: impl Into<String>) -> Glob {
    Glob(GlobRequest {
        pattern: pattern.into(),
        path: None,
        exclude: Vec::new(),
        kind: None,
        ignore_case: false,
        sort: Sort::Path,
        dotfiles: true,
        ignored: false,
        paging: ALL,
    })
}

/// A [`glob`] to be run.
#[derive(Clone, Debug)]
#[must_use = "it does nothing until `paths` or `stream`"]
pub struct Glob(GlobRequest);

impl Glob {
    options! {
        /// Searches this directory.
        path(dir: impl Into<String>) => |request| request.path = Some(dir.into());
        /// Drops what a glob matches, with all that is under it.
        exclude(glob: impl Into<String>) => |request| request.exclude.push(glob.into());
        /// Chooses between files, directories and both.
        kind(kind: GlobKind) => |request| request.kind = Some(kind);
        /// Matches in any case.
        ignore_case() => |request| request.ignore_case = true;
        /// Chooses the order.
        sort(sort: Sort) => |request| request.sort = sort;
    }
    walk_options!();

    /// All the paths.
    pub fn paths(self) -> Result<Rows<String>> {
        self.stream().gather(Vec::new())
    }

    /// The paths, fetched as they are needed.
    pub fn stream(mut self) -> Stream<String> {
        Stream::new(&self.0.paging.clone(), move |paging| {
            self.0.paging = paging;
            Ok(search::glob(&self.0).map(|result| (result.filenames, result.page))?)
        })
    }
}
