//! Rows across as many pages as they take.
//!
//! A [`Stream`] fetches each page by the cursor of the last, and [`Rows`] is all of a stream gathered.
//! The macros at the end write the builders' methods.

use std::ops::{Deref, DerefMut};

use crate::raw::types::{Page, Paging};
use crate::{Result, Skip};

/// A stream's first page is small, for a loop that stops early. Later ones grow, to cost few calls.
const FIRST_PAGE: u64 = 256;
const LARGEST_PAGE: u64 = 65_536;

/// Every row: the paging that a builder starts with.
pub(crate) const ALL: Paging = Paging { limit: Some(0), offset: 0, cursor: None };

/// The rows of an answer, as a `Vec`, with what the answer left out.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rows<T> {
    /// The rows.
    pub rows: Vec<T>,
    /// The entries that were not searched or listed, by reason.
    pub skipped: Vec<Skip>,
    /// Whether more rows exist than the `limit` that was asked for.
    pub truncated: bool,
    /// Set when the answer is likely to mislead.
    pub hint: Option<String>,
}

impl<T> Deref for Rows<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.rows
    }
}

impl<T> DerefMut for Rows<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.rows
    }
}

impl<T> IntoIterator for Rows<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.rows.into_iter()
    }
}

impl<'a, T> IntoIterator for &'a Rows<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.rows.iter()
    }
}

type Fetch<T> = Box<dyn FnMut(Paging) -> Result<(Vec<T>, Page)>>;

/// Rows fetched a page at a time, as they are needed. It holds one page, however many rows there are.
pub struct Stream<T> {
    fetch: Fetch<T>,
    /// None once the last page is in.
    next: Option<Paging>,
    /// The rows still wanted, if there is a limit.
    wanted: Option<u64>,
    page_rows: u64,
    ready: std::vec::IntoIter<T>,
    so_far: Rows<()>,
}

impl<T> Stream<T> {
    pub(crate) fn new(
        paging: &Paging,
        fetch: impl FnMut(Paging) -> Result<(Vec<T>, Page)> + 'static,
    ) -> Self {
        Self {
            fetch: Box::new(fetch),
            next: Some(paging.clone()),
            wanted: paging.limit.filter(|&limit| limit > 0),
            page_rows: FIRST_PAGE,
            ready: Vec::new().into_iter(),
            so_far: Rows { rows: Vec::new(), skipped: Vec::new(), truncated: false, hint: None },
        }
    }

    /// What the pages so far have left out.
    pub fn skipped(&self) -> &[Skip] {
        &self.so_far.skipped
    }

    /// Takes in a page, and notes where the next begins.
    pub(crate) fn accept(&mut self, rows: Vec<T>, page: Page) -> Vec<T> {
        self.wanted = self.wanted.map(|wanted| wanted.saturating_sub(rows.len() as u64));
        let cursor = page.next_cursor.filter(|_| self.wanted != Some(0));
        self.next = cursor.map(|cursor| Paging { cursor: Some(cursor), ..ALL });
        (self.so_far.truncated, self.so_far.hint) = (page.truncated, self.so_far.hint.take().or(page.hint));
        for skip in page.skipped {
            match self.so_far.skipped.iter_mut().find(|known| known.reason == skip.reason) {
                Some(known) => {
                    known.count += skip.count;
                    known.paths.extend(skip.paths);
                    known.paths.truncate(5);
                }
                None => self.so_far.skipped.push(skip),
            }
        }
        self.so_far.skipped.sort_by_key(|skip| skip.reason);
        rows
    }

    fn next_page(&mut self, most: Option<u64>) -> Option<Result<Vec<T>>> {
        let paging =
            Paging { limit: most.into_iter().chain(self.wanted).min().or(Some(0)), ..self.next.take()? };
        Some((self.fetch)(paging).map(|(rows, page)| self.accept(rows, page)))
    }

    /// `rows`, and all that follow them.
    pub(crate) fn gather(mut self, mut rows: Vec<T>) -> Result<Rows<T>> {
        while let Some(page) = self.next_page(None).transpose()? {
            if rows.is_empty() { rows = page } else { rows.extend(page) }
        }
        let Rows { skipped, truncated, hint, .. } = self.so_far;
        Ok(Rows { rows, skipped, truncated, hint })
    }
}

impl<T> Iterator for Stream<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        while self.ready.len() == 0 {
            match self.next_page(Some(self.page_rows))? {
                Ok(rows) => self.ready = rows.into_iter(),
                Err(error) => return Some(Err(error)),
            }
            self.page_rows = (self.page_rows * 4).min(LARGEST_PAGE);
        }
        self.ready.next().map(Ok)
    }
}

/// Builder methods that each set one field of the request.
macro_rules! options {
    ($($(#[$doc:meta])* $name:ident($($value:ident: $type:ty)?) => |$request:ident| $set:expr;)*) => {
        $($(#[$doc])* pub fn $name(mut self $(, $value: $type)?) -> Self {
            let $request = &mut self.0;
            $set;
            self
        })*
    };
}

/// The options of every query that walks.
macro_rules! walk_options {
    () => {
        $crate::rows::options! {
            /// Leaves out names that start with a dot.
            no_dotfiles() => |request| request.dotfiles = false;
            /// Includes what the ignore rules leave out.
            ignored() => |request| request.ignored = true;
            /// Returns at most so many rows; 0 is all.
            limit(rows: u64) => |request| request.paging.limit = Some(rows);
            /// Skips so many rows first.
            offset(rows: u64) => |request| request.paging.offset = rows;
        }
    };
}

pub(crate) use {options, walk_options};
