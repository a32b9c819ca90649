//! Answers and errors in their WIT form. Each conversion names every field, so that a field which
//! is added on either side fails to compile here.

use transom_fs::{
    Entry, Error, GlobResult, GrepResult, GrepRows, Kind, ListResult, Listing, Match, Page, ReadResult, Skip,
    SkipReason,
};

use super::wit;

fn each<A: Into<B>, B>(items: Vec<A>) -> Vec<B> {
    items.into_iter().map(Into::into).collect()
}

impl From<Kind> for wit::EntryKind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::File => Self::File,
            Kind::Dir => Self::Dir,
            Kind::Symlink => Self::Symlink,
            Kind::Other => Self::Other,
        }
    }
}

impl From<Skip> for wit::Skip {
    fn from(Skip { reason, count, paths }: Skip) -> Self {
        let reason = match reason {
            SkipReason::Binary => wit::SkipReason::Binary,
            SkipReason::Denied => wit::SkipReason::Denied,
            SkipReason::Ignored => wit::SkipReason::Ignored,
            SkipReason::Symlink => wit::SkipReason::Symlink,
            SkipReason::TooLarge => wit::SkipReason::TooLarge,
            SkipReason::Unreadable => wit::SkipReason::Unreadable,
            SkipReason::BadName => wit::SkipReason::BadName,
            SkipReason::NotUtf8 => wit::SkipReason::NotUtf8,
            SkipReason::Other => wit::SkipReason::Other,
        };
        Self { reason, count, paths }
    }
}

impl From<Page> for wit::Page {
    fn from(page: Page) -> Self {
        let Page {
            truncated,
            applied_limit,
            applied_offset,
            next_cursor,
            next_offset,
            duration_ms,
            skipped,
            hint,
        } = page;
        Self {
            truncated,
            applied_limit,
            applied_offset,
            next_cursor,
            next_offset,
            duration_ms,
            skipped: each(skipped),
            hint,
        }
    }
}

impl From<GlobResult> for wit::GlobResult {
    fn from(GlobResult { filenames, page }: GlobResult) -> Self {
        Self { filenames, page: page.into() }
    }
}

impl From<Match> for wit::LineMatch {
    fn from(row: Match) -> Self {
        let Match {
            path,
            line,
            column,
            end_line,
            end_column,
            text,
            text_column,
            before,
            after,
            clipped,
            lossy,
        } = row;
        // Even an empty list costs a call to the guest's allocator.
        let has_context = !(before.is_empty() && after.is_empty());
        let context = has_context.then(|| wit::ContextLines { before: before.into(), after: after.into() });
        Self {
            path: path.as_ref().into(),
            line,
            column,
            end_line,
            end_column,
            text,
            text_column,
            context,
            clipped,
            lossy,
        }
    }
}

impl From<GrepResult> for wit::GrepResult {
    fn from(result: GrepResult) -> Self {
        let rows = match result.rows {
            GrepRows::FilesWithMatches(paths) => wit::GrepRows::FilesWithMatches(paths),
            GrepRows::FilesWithoutMatch(paths) => wit::GrepRows::FilesWithoutMatch(paths),
            GrepRows::Count(rows) => wit::GrepRows::Count(
                rows.into_iter().map(|row| wit::FileCount { path: row.path, count: row.count }).collect(),
            ),
            GrepRows::Content(rows) => wit::GrepRows::Content(each(rows)),
        };
        Self { rows, page: result.page.into() }
    }
}

impl From<Entry> for wit::Entry {
    fn from(Entry { path, kind, size, modified_ms, target, denied }: Entry) -> Self {
        Self { path, kind: kind.into(), size, modified_ms, target, denied: denied.as_deref().map(Into::into) }
    }
}

impl From<Listing> for wit::Listing {
    fn from(Listing { path, entries, page }: Listing) -> Self {
        Self { path, entries: each(entries), page: page.into() }
    }
}

impl From<ReadResult> for wit::ReadResult {
    fn from(
        ReadResult { path, text, lossy, clipped, truncated, next_line, total_lines, .. }: ReadResult,
    ) -> Self {
        Self { path, text, lossy, clipped, truncated, next_line, total_lines }
    }
}

impl From<Error> for wit::Error {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::NotFound { path, nearest, .. } => {
                Self::NotFound(wit::NotFoundError { message, path, nearest })
            }
            Error::NotADirectory { path } => Self::NotADirectory(wit::PathError { message, path }),
            Error::NotAFile { path, kind } => {
                Self::NotAFile(wit::NotAFileError { message, path, kind: kind.into() })
            }
            Error::NotText { path, .. } => Self::NotText(wit::PathError { message, path }),
            Error::AccessDenied { path, reason } => {
                Self::AccessDenied(wit::AccessDeniedError { message, path, reason })
            }
            Error::OutsideRoot { path, .. } => Self::OutsideRoot(wit::PathError { message, path }),
            Error::InvalidPattern { position, .. } => {
                Self::InvalidPattern(wit::PatternError { message, position })
            }
            Error::InvalidRequest { field, .. } => Self::InvalidRequest(wit::RequestError { message, field }),
            Error::LimitExceeded { limit, value } => {
                Self::LimitExceeded(wit::LimitError { message, limit: limit.into(), value })
            }
            Error::TimedOut => Self::TimedOut(message),
            Error::Cancelled => Self::Cancelled(message),
            Error::Other(_) => Self::Other(message),
        }
    }
}

/// Roughly how much of the host's memory an answer holds.
pub(super) trait HeapSize {
    fn heap_bytes(&self) -> usize;
}

fn of_rows<R>(rows: &[R], text_bytes: impl Fn(&R) -> usize) -> usize {
    size_of_val(rows) + rows.iter().map(text_bytes).sum::<usize>()
}

fn of_strings(strings: &[String]) -> usize {
    of_rows(strings, String::len)
}

impl HeapSize for GlobResult {
    fn heap_bytes(&self) -> usize {
        of_strings(&self.filenames)
    }
}

impl HeapSize for GrepResult {
    fn heap_bytes(&self) -> usize {
        let of_match = |row: &Match| row.text.len() + of_strings(&row.before) + of_strings(&row.after);
        match &self.rows {
            GrepRows::FilesWithMatches(paths) | GrepRows::FilesWithoutMatch(paths) => of_strings(paths),
            GrepRows::Count(rows) => of_rows(rows, |row| row.path.len()),
            GrepRows::Content(rows) => of_rows(rows, of_match),
        }
    }
}

impl HeapSize for ListResult {
    fn heap_bytes(&self) -> usize {
        of_rows(&self.listings, |listing| of_rows(&listing.entries, |entry: &Entry| entry.path.len()))
    }
}

impl HeapSize for ReadResult {
    fn heap_bytes(&self) -> usize {
        self.text.len()
    }
}
