//! The queries.
//!
//! Each is a source of entries in order, then filters, then a pager that can stop the source. A query gets
//! its entries from a [`Session`](crate::view::Session), and knows nothing of hidden entries, stores or the
//! index.

#[cfg(boundary_attempts)]
#[path = "../../tests/boundary/attempts.rs"]
mod attempts;
mod by_time;
mod cursor;
mod files;
mod filters;
mod for_model;
mod glob;
mod grep;
mod list;
mod merge;
mod near_miss;
mod outline;
mod pager;
mod read;
mod rows;
mod search;

use std::time::Instant;

pub use files::{Files, Metadata, Opening, ReadAhead};
pub(crate) use for_model::Marks;
pub use for_model::{Image, ModelAnswer};
pub(crate) use list::{EntryNote, EntryNotes};

use near_miss::Wanted;

use crate::view::Session;
use crate::{
    Answer, Error, Event, Glob, GlobResult, Grep, GrepResult, KnownDirs, List, ListResult, Outline,
    OutlineResult, Read, ReadResult, Request, View,
};

impl View {
    /// Finds entries by name.
    pub fn glob(&self, request: &Glob) -> Result<GlobResult, Error> {
        let query = |session: &_, started| glob::glob(session, request, self.page_bytes(), started);
        self.run(
            || Some(Request::Glob(request.clone())),
            self.offering(Wanted::FilesOrDirs, query),
            |result| vec![&result.page],
        )
    }

    /// Finds text in files.
    pub fn grep(&self, request: &Grep) -> Result<GrepResult, Error> {
        self.wait_for_demanded_index();
        let query = |session: &_, started| grep::grep(session, request, self.page_bytes(), started);
        self.run(
            || Some(Request::Grep(request.clone())),
            self.offering(Wanted::FilesOrDirs, query),
            |result| vec![&result.page],
        )
    }

    /// Lists directories. One bad path fails the call.
    pub fn list(&self, request: &List) -> Result<ListResult, Error> {
        let query = |session: &_, started| list::list(session, request, None, self.page_bytes(), started);
        self.run(
            || Some(Request::List(request.clone())),
            self.offering(Wanted::FilesOrDirs, query),
            |result| result.listings.iter().map(|listing| &listing.page).collect(),
        )
    }

    /// Reads lines of a text file.
    pub fn read(&self, request: &Read) -> Result<ReadResult, Error> {
        let query = |session: &_, _| read::read(session, request, self.page_bytes());
        self.run(|| Some(Request::Read(request.clone())), self.offering(Wanted::Files, query), |_| Vec::new())
    }

    /// Lists the definitions in source files, or finds those of one name.
    pub fn outline(&self, request: &Outline) -> Result<OutlineResult, Error> {
        if request.name.is_some() {
            self.wait_for_demanded_index();
        }
        let query = |session: &_, started| {
            outline::outline(session, self.outliner(), request, self.page_bytes(), started)
        };
        self.run(
            || Some(Request::Outline(request.clone())),
            self.offering(Wanted::FilesOrDirs, query),
            |result| vec![&result.page],
        )
    }

    /// Answers any request.
    pub fn answer(&self, request: &Request) -> Result<Answer, Error> {
        match request {
            Request::Glob(request) => self.glob(request).map(Answer::Glob),
            Request::Grep(request) => self.grep(request).map(Answer::Grep),
            Request::List(request) => self.list(request).map(Answer::List),
            Request::Read(request) => self.read(request).map(Answer::Read),
            Request::Outline(request) => self.outline(request).map(Answer::Outline),
        }
    }

    /// The same query, whose error offers the entries that a path which named nothing probably meant.
    fn offering<T>(
        &self,
        wanted: Wanted,
        query: impl FnOnce(&Session, Instant) -> Result<T, Error>,
    ) -> impl FnOnce(&Session, Instant) -> Result<T, Error> {
        move |session, started| {
            query(session, started).map_err(|error| near_miss::offer(self, session, error, wanted))
        }
    }

    /// Uses the view as a plain read-only file system, as it is now.
    pub fn with_files<T>(&self, operate: impl FnOnce(&mut Files) -> Result<T, Error>) -> Result<T, Error> {
        self.with_files_after(&mut KnownDirs::default(), operate)
    }

    /// As [`Self::with_files`], and sooner where its paths lie near those of the last call with the same `known`.
    pub fn with_files_after<T>(
        &self,
        known: &mut KnownDirs,
        operate: impl FnOnce(&mut Files) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let query = |session: &_, _| {
            let mut files = Files::new(session, std::mem::take(known).for_view(self.policy_id()));
            let answer = operate(&mut files);
            *known = files.into_known_dirs();
            answer
        };
        self.run(|| None, query, |_| Vec::new())
    }

    /// Does as [`Self::localize_path`] to every path and pattern of a request from the host's side.
    pub fn localize(&self, request: &mut Request) -> Result<(), Error> {
        let spelled: Vec<&mut String> = match request {
            Request::Glob(glob) => {
                [&mut glob.path, &mut glob.pattern].into_iter().chain(&mut glob.exclude).collect()
            }
            Request::Grep(grep) => {
                exclude_rooted(&mut grep.glob, &mut grep.exclude);
                let paths = [&mut grep.path].into_iter().chain(grep.paths.iter_mut().flatten());
                paths.chain(&mut grep.glob).chain(&mut grep.exclude).collect()
            }
            Request::List(list) => list.paths.iter_mut().map(|one| &mut one.path).collect(),
            Request::Read(read) => vec![&mut read.path],
            Request::Outline(Outline { path, glob, exclude, .. }) => {
                exclude_rooted(glob, exclude);
                path.iter_mut().chain(glob).chain(exclude).collect()
            }
        };
        let localized = spelled.into_iter().try_for_each(|path| self.localize_path(path));
        let wanted = if matches!(request, Request::Read(_)) { Wanted::Files } else { Wanted::FilesOrDirs };
        let localized = localized.map_err(|error| {
            let offer = |session: &_, _| Ok(near_miss::offer(self, session, error.clone(), wanted));
            self.run(|| None, offer, |_| Vec::new()).unwrap_or(error)
        });
        if let Err(error @ Error::OutsideRoot { path, .. }) = &localized {
            let refused = vec![path.clone()];
            self.report(&Event {
                request: Some(request),
                error: Some(error),
                duration: Default::default(),
                refused,
            });
        }
        localized
    }
}

/// Moves each negated glob that is an absolute path among the excluded ones, where it can be localized.
fn exclude_rooted(globs: &mut Vec<String>, exclude: &mut Vec<String>) {
    exclude.extend(globs.extract_if(.., |glob| glob.starts_with("!/")).map(|glob| glob[1..].into()));
}

/// A limit for which 0 means none.
fn or_unlimited(limit: impl Into<u64>) -> usize {
    usize::try_from(limit.into()).ok().filter(|&limit| limit > 0).unwrap_or(usize::MAX)
}
