//! Finding definitions. The builder fills in a WIT request, and its last call fetches the pages.

use crate::raw::symbols::{self, OutlineRequest};
use crate::rows::{ALL, options, walk_options};
use crate::{Result, Rows, Stream, Symbol};

/// Lists the definitions in a file or under a directory, or with [`name`](Outline::name) finds those of one name.
pub fn outline(path: impl Into<String>) -> Outline {
    Outline(OutlineRequest {
        path: vec![path.into()],
        name: None,
        kind: Vec::new(),
        glob: Vec::new(),
        exclude: Vec::new(),
        type_: Vec::new(),
        ignore_case: false,
        dotfiles: true,
        ignored: false,
        paging: ALL,
    })
}

/// An [`outline`] to be run.
#[derive(Clone, Debug)]
#[must_use = "it does nothing until `symbols` or `stream`"]
pub struct Outline(OutlineRequest);

impl Outline {
    options! {
        /// Takes in this file or directory too.
        and(path: impl Into<String>) => |request| request.path.push(path.into());
        /// Keeps to definitions of exactly this name, which may be `Class.method`.
        name(name: impl Into<String>) => |request| request.name = Some(name.into());
        /// Keeps to this kind, such as `class`, and any others that are given.
        kind(kind: impl Into<String>) => |request| request.kind.push(kind.into());
        /// Keeps to files that match this glob or another that is given. A leading `!` excludes.
        glob(glob: impl Into<String>) => |request| request.glob.push(glob.into());
        /// Drops what a glob matches, with all that is under it.
        exclude(glob: impl Into<String>) => |request| request.exclude.push(glob.into());
        /// Keeps to files of this type, by ripgrep's names, and any others that are given.
        file_type(name: impl Into<String>) => |request| request.type_.push(name.into());
        /// Matches the name in any case.
        ignore_case() => |request| request.ignore_case = true;
    }
    walk_options!();

    /// All the definitions, in path and line order.
    pub fn symbols(self) -> Result<Rows<Symbol>> {
        self.stream().gather(Vec::new())
    }

    /// The definitions, fetched as they are needed.
    pub fn stream(mut self) -> Stream<Symbol> {
        Stream::new(&self.0.paging.clone(), move |paging| {
            self.0.paging = paging;
            Ok(symbols::outline(&self.0).map(|result| (result.symbols, result.page))?)
        })
    }
}
