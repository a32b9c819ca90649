//! Listing directories. One call gives the first page of each directory, and a listing that was cut
//! is then resumed by itself, since a cursor belongs to one path.

use crate::raw::search;
use crate::raw::types::{ListPath, ListRequest};
use crate::rows::{ALL, options, walk_options};
use crate::{Entry, Result, Rows, Stream};

/// Lists a directory. Rows come level by level, and in each directory its directories come first.
pub fn ls(dir: impl Into<String>) -> List {
    List(ListRequest { paths: Vec::new(), depth: None, dotfiles: true, ignored: false, paging: ALL }).and(dir)
}

/// An [`ls`] to be run.
#[derive(Clone, Debug)]
#[must_use = "it does nothing until `entries` or `listings`"]
pub struct List(ListRequest);

impl List {
    options! {
        /// Lists another directory in the same call.
        and(dir: impl Into<String>) => |request| request.paths.push(ListPath { path: dir.into(), depth: None });
        /// Lists so many levels, from 1.
        depth(levels: u32) => |request| request.depth = Some(levels);
    }
    walk_options!();

    /// The entries of the first directory.
    pub fn entries(self) -> Result<Rows<Entry>> {
        self.pages(0).gather(Vec::new())
    }

    /// The entries of each directory, in the order that they were named. One bad path fails them all.
    pub fn listings(self) -> Result<Vec<Rows<Entry>>> {
        let first_pages = search::list_directories(&self.0)?.into_iter().enumerate();
        let complete = first_pages.map(|(index, first)| {
            let mut pages = self.pages(index);
            let rows = pages.accept(first.entries, first.page);
            pages.gather(rows)
        });
        complete.collect()
    }

    fn pages(&self, index: usize) -> Stream<Entry> {
        let mut request = ListRequest { paths: vec![self.0.paths[index].clone()], paging: ALL, ..self.0 };
        Stream::new(&self.0.paging, move |paging| {
            request.paging = paging;
            let listing = search::list_directories(&request)?.swap_remove(0);
            Ok((listing.entries, listing.page))
        })
    }
}

impl Entry {
    /// The last component of its path.
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or(&self.path)
    }
}
