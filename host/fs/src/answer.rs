//! What the queries give.
//!
//! These are plain data, and each type serializes as the JSON result. An answer that can be long is
//! a list of rows and a [`Page`], which says how to get the rest and what was left out.

use std::sync::Arc;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::{Kind, OutlineResult, OutputMode};

/// How many of the entries that were left out for one reason a page names.
pub(crate) const SKIP_PATHS: usize = 5;

/// Why an entry was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SkipReason {
    /// The file is not text, or is a document that has none.
    Binary,
    /// The policy denies the file's content, or entry to the directory.
    Denied,
    /// An ignore rule matches. Only the topmost such entries count.
    Ignored,
    /// Walks do not follow symlinks.
    Symlink,
    /// A line, a file, an extraction or a directory's depth is past a limit.
    TooLarge,
    /// The system refused to read it, or it is an encrypted or damaged document.
    Unreadable,
    /// The name is not UTF-8.
    BadName,
    /// The file was searched, but it is not UTF-8 and the pattern is not ASCII.
    NotUtf8,
    /// Anything else, such as a FIFO.
    Other,
}

impl SkipReason {
    /// Its name in JSON and WIT.
    pub fn name(self) -> &'static str {
        match self {
            Self::Binary => "binary",
            Self::Denied => "denied",
            Self::Ignored => "ignored",
            Self::Symlink => "symlink",
            Self::TooLarge => "too-large",
            Self::Unreadable => "unreadable",
            Self::BadName => "bad-name",
            Self::NotUtf8 => "not-utf8",
            Self::Other => "other",
        }
    }
}

impl Serialize for SkipReason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// The entries left out for one reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Skip {
    /// Why.
    pub reason: SkipReason,
    /// How many.
    pub count: u64,
    /// The first five, in path order.
    pub paths: Vec<String>,
}

/// Where a page stands in the whole answer, and what it left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Page {
    /// True only if another row exists.
    pub truncated: bool,
    /// When truncated: the number of rows at which the page was cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub applied_limit: Option<u64>,
    /// The request's offset, when above 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub applied_offset: Option<u64>,
    /// When truncated: resumes after this page's last row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
    /// When truncated and no cursor was given: the next page's offset.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<u64>,
    /// The time that the query took.
    pub duration_ms: f64,
    /// What was left out. On a cut page it covers the tree up to the last row.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<Skip>,
    /// Set when the answer is likely to mislead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

/// A page of paths.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GlobResult {
    /// The rows.
    #[serde(flatten, serialize_with = "filenames")]
    pub filenames: Vec<String>,
    /// The rest of the answer.
    #[serde(flatten)]
    pub page: Page,
}

fn filenames<S: Serializer>(names: &[String], serializer: S) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(None)?;
    put_filenames(&mut map, names)?;
    map.end()
}

fn put_filenames<M: SerializeMap>(map: &mut M, names: &[String]) -> Result<(), M::Error> {
    map.serialize_entry("filenames", names)?;
    map.serialize_entry("num_files", &names.len())
}

/// A matching line; with `only_matching`, one match; with `multiline`, the lines that a match
/// spans. Positions are those of the row's first match, start at 1 and count characters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Match {
    /// The file.
    pub path: Arc<str>,
    /// Where the match starts.
    pub line: u64,
    /// Where the match starts.
    pub column: u32,
    /// Where the match ends.
    pub end_line: u64,
    /// Just past the match.
    pub end_column: u32,
    /// The text, without its final line end.
    pub text: String,
    /// The column at which `text` starts.
    pub text_column: u32,
    /// The lines before.
    pub before: Box<[String]>,
    /// The lines after.
    pub after: Box<[String]>,
    /// Whether a line was cut to `max_columns`.
    pub clipped: bool,
    /// Whether bytes that did not decode became U+FFFD.
    pub lossy: bool,
}

/// A file and its number of matching lines.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FileCount {
    /// The file.
    pub path: String,
    /// Its matching lines.
    pub count: u64,
}

/// The rows of a grep, by output mode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GrepRows {
    /// Files with a matching line.
    FilesWithMatches(Vec<String>),
    /// Searched files with no matching line.
    FilesWithoutMatch(Vec<String>),
    /// Files with their numbers of matching lines.
    Count(Vec<FileCount>),
    /// Matching lines.
    Content(Vec<Match>),
}

impl GrepRows {
    /// The output mode.
    pub fn mode(&self) -> OutputMode {
        match self {
            Self::FilesWithMatches(_) => OutputMode::FilesWithMatches,
            Self::FilesWithoutMatch(_) => OutputMode::FilesWithoutMatch,
            Self::Count(_) => OutputMode::Count,
            Self::Content(_) => OutputMode::Content,
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        match self {
            Self::FilesWithMatches(files) | Self::FilesWithoutMatch(files) => files.len(),
            Self::Count(counts) => counts.len(),
            Self::Content(matches) => matches.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl Serialize for GrepRows {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("mode", &self.mode())?;
        match self {
            Self::FilesWithMatches(files) | Self::FilesWithoutMatch(files) => put_filenames(&mut map, files)?,
            Self::Count(counts) => map.serialize_entry("counts", counts)?,
            Self::Content(matches) => map.serialize_entry("matches", matches)?,
        }
        map.end()
    }
}

/// A page of a grep.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GrepResult {
    /// The rows.
    #[serde(flatten)]
    pub rows: GrepRows,
    /// The rest of the answer.
    #[serde(flatten)]
    pub page: Page,
    /// The files whose rows on this page come from [extracted](crate::Extractor) text, in the rows' order.
    #[serde(skip)]
    pub extracted: Vec<String>,
    #[serde(skip)]
    pub(crate) has_context: bool,
}

impl GrepResult {
    /// The matching lines. There are none unless the mode is [`OutputMode::Content`].
    pub fn matches(&self) -> &[Match] {
        if let GrepRows::Content(matches) = &self.rows { matches } else { &[] }
    }
}

/// A row of a listing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Entry {
    /// Its path from the root.
    pub path: String,
    /// What it is.
    pub kind: Kind,
    /// In bytes. Only a readable file has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    /// Milliseconds since 1970. Only a readable file has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub modified_ms: Option<i64>,
    /// Only a relative symlink has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The policy's reason, if it denies the entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub denied: Option<Arc<str>>,
}

/// A page of one directory. Rows come level by level; within a directory, directories come
/// first, then names in byte order.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Listing {
    /// The directory's real location.
    pub path: String,
    /// The rows.
    pub entries: Vec<Entry>,
    /// The rest of the answer.
    #[serde(flatten)]
    pub page: Page,
}

/// The listings of a request, in its order.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ListResult {
    /// One for each path.
    pub listings: Vec<Listing>,
}

/// Lines of a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ReadResult {
    /// The file's real location.
    pub path: String,
    /// The number of the first line of `text`. JSON has it when it is above 1.
    #[serde(skip_serializing_if = "is_first")]
    pub first_line: u64,
    /// The lines, with their own line ends.
    pub text: String,
    /// Whether bytes that did not decode became U+FFFD.
    pub lossy: bool,
    /// Whether a line was cut to `max_columns`.
    pub clipped: bool,
    /// Whether the text was [extracted](crate::Extractor) from the file's bytes.
    #[serde(skip)]
    pub extracted: bool,
    /// True only if another line exists.
    pub truncated: bool,
    /// When truncated: the line to ask for next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_line: Option<u64>,
    /// Once the end was reached: the file's number of lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_lines: Option<u64>,
    /// Set when the answer is likely to mislead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

fn is_first(line: &u64) -> bool {
    *line <= 1
}

/// The answer to a [`Request`](crate::Request). It displays as text for a model or a terminal.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Answer {
    /// Of `glob`.
    Glob(GlobResult),
    /// Of `grep`.
    Grep(GrepResult),
    /// Of `ls`.
    List(ListResult),
    /// Of `read`.
    Read(ReadResult),
    /// Of `outline`.
    Outline(OutlineResult),
}

impl Answer {
    /// Whether it is of a search that has no row. An empty directory or file is not a failed search.
    pub fn found_nothing(&self) -> bool {
        match self {
            Self::Glob(result) => result.filenames.is_empty(),
            Self::Grep(result) => result.rows.is_empty(),
            Self::Outline(result) => result.symbols.is_empty(),
            Self::List(_) | Self::Read(_) => false,
        }
    }

    /// Its pages: one for each listing of `ls`, and none for `read`.
    pub fn pages(&self) -> Vec<&Page> {
        match self {
            Self::Glob(GlobResult { page, .. }) | Self::Grep(GrepResult { page, .. }) => vec![page],
            Self::Outline(result) => vec![&result.page],
            Self::List(result) => result.listings.iter().map(|listing| &listing.page).collect(),
            Self::Read(_) => Vec::new(),
        }
    }
}
