//! Why a query fails.

use crate::escape::{escaped, quoted};
use crate::{Kind, limits};

/// Why a query failed. No message holds a host path that the request did not.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The path is absent or hidden.
    #[error("{} was not found; {}", quoted(.path), offer(.similar).unwrap_or_else(|| where_to_look(.path, .nearest, .dangling_link.as_deref())))]
    #[non_exhaustive]
    NotFound {
        /// The path that was asked for.
        path: String,
        /// The nearest visible directory.
        nearest: String,
        /// The symlink on the way whose target is absent, hidden or outside the workspace.
        dangling_link: Option<String>,
        /// Up to three visible entries that were probably meant, the likeliest first. A directory ends in `/`.
        similar: Vec<String>,
    },
    /// A directory was needed.
    #[error("{} is not a directory; use read or grep for a file", quoted(.path))]
    NotADirectory {
        /// The entry that is something else.
        path: String,
    },
    /// A regular file was needed.
    #[error("{} is {}", quoted(.path), match .kind {
        Kind::Dir => "a directory; use ls to list it",
        _ => "a special file, which is never read",
    })]
    NotAFile {
        /// The entry that is something else.
        path: String,
        /// What it is.
        kind: Kind,
    },
    /// The file is binary.
    #[error("{} is {description}", quoted(.path))]
    #[non_exhaustive]
    NotText {
        /// The file.
        path: String,
        /// Its format, such as `image/png`, if its first bytes show that.
        media_type: Option<&'static str>,
        /// What it is, and how to read it.
        description: String,
    },
    /// The policy or the system refuses the path.
    #[error("access to {} is denied: {}", quoted(.path), escaped(.reason))]
    AccessDenied {
        /// The entry that is refused.
        path: String,
        /// Why.
        reason: String,
    },
    /// The path leaves the workspace.
    #[error("{} is outside the workspace; use a path relative to its root{}", quoted(.path), offer(.similar).map(|offer| format!("; {offer}")).unwrap_or_default())]
    #[non_exhaustive]
    OutsideRoot {
        /// The path that was asked for.
        path: String,
        /// As for [`Error::NotFound`].
        similar: Vec<String>,
    },
    /// A glob or regular expression does not parse.
    #[error("invalid pattern {}{}: {reason}", quoted(.pattern), at(*.position))]
    InvalidPattern {
        /// The pattern, or its start if it is long.
        pattern: String,
        /// Where the fault is, in characters from 1.
        position: Option<u32>,
        /// What the fault is.
        reason: String,
    },
    /// A field has a value that cannot be used.
    #[error("invalid {}: {}", quoted(.field), escaped(.reason))]
    InvalidRequest {
        /// The field's name.
        field: String,
        /// What is wrong with it.
        reason: String,
    },
    /// Input is past a limit.
    #[error("over the limit of {value} {limit}; {}", way_under(.limit))]
    LimitExceeded {
        /// What the limit counts.
        limit: &'static str,
        /// The most that it allows.
        value: u64,
    },
    /// The deadline passed, and the work has stopped.
    #[error("the query timed out; narrow it with a path or a glob")]
    TimedOut,
    /// The query was cancelled, and the work has stopped.
    #[error("the query was cancelled")]
    Cancelled,
    /// Anything else.
    #[error("{0}")]
    Other(String),
}

fn offer(similar: &[String]) -> Option<String> {
    let paths: Vec<_> = similar.iter().map(|path| quoted_for_copying(path)).collect();
    (!paths.is_empty()).then(|| format!("did you mean {}?", paths.join(" or ")))
}

/// A path with a character that cannot be told from a space or from nothing is given again with that escaped,
/// since it may be all that the request got wrong.
fn quoted_for_copying(path: &str) -> String {
    let is_unseen = |found: char| {
        (found.is_whitespace() && found != ' ')
            || matches!(found, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{feff}')
    };
    let shown =
        |found: char| if is_unseen(found) { format!("\\u{:04x}", u32::from(found)) } else { found.into() };
    let plain = quoted(path);
    match plain.contains(is_unseen) {
        true => format!("{plain} (in JSON, {})", plain.chars().map(shown).collect::<String>()),
        false => plain,
    }
}

fn where_to_look(path: &str, nearest: &str, dangling_link: Option<&str>) -> String {
    let list = || format!("list {}, the nearest directory, to see what exists", quoted(nearest));
    match dangling_link {
        Some(link) => format!("{} is a symlink with no target in the workspace; {}", quoted(link), list()),
        None if path.contains('*') => {
            format!(
                "a path is never a pattern, so give {} as the path and the rest as a glob",
                quoted(nearest)
            )
        }
        None => list(),
    }
}

fn way_under(limit: &str) -> &'static str {
    if limit == limits::LINE_BYTES.name {
        "read it in pieces in a script: f = open(path, 'rb'); f.seek(start); f.read(size)"
    } else if [limits::IMAGE_BYTES.name, limits::IMAGE_SIDE.name].contains(&limit) {
        "only a smaller copy can be shown, but a script can read its bytes: open(path, 'rb').read()"
    } else {
        "ask for less at a time"
    }
}

fn at(position: Option<u32>) -> String {
    position.map(|position| format!(" at position {position}")).unwrap_or_default()
}

impl Error {
    /// The kind's name, as in JSON and WIT: `not-found`, `access-denied` and so on.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::NotFound { .. } => "not-found",
            Self::NotADirectory { .. } => "not-a-directory",
            Self::NotAFile { .. } => "not-a-file",
            Self::NotText { .. } => "not-text",
            Self::AccessDenied { .. } => "access-denied",
            Self::OutsideRoot { .. } => "outside-root",
            Self::InvalidPattern { .. } => "invalid-pattern",
            Self::InvalidRequest { .. } => "invalid-request",
            Self::LimitExceeded { .. } => "limit-exceeded",
            Self::TimedOut => "timed-out",
            Self::Cancelled => "cancelled",
            Self::Other(_) => "other",
        }
    }

    /// An [`Error::InvalidRequest`].
    pub fn invalid_request(field: impl Into<String>, reason: impl ToString) -> Self {
        Self::InvalidRequest { field: field.into(), reason: reason.to_string() }
    }

    pub(crate) fn outside_root(path: impl Into<String>) -> Self {
        Self::OutsideRoot { path: path.into(), similar: Vec::new() }
    }

    /// `offset` is in bytes.
    pub(crate) fn invalid_pattern(pattern: &str, offset: Option<usize>, why: impl ToString) -> Self {
        Self::InvalidPattern {
            pattern: pattern.chars().take(200).collect(),
            position: offset.map(|offset| pattern[..offset].chars().count() as u32 + 1),
            reason: why.to_string(),
        }
    }
}

/// Why a workspace could not be opened. It is for the operator, and may hold host paths.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// The root is missing, is not a directory, or lies in a denied one.
    #[error("{0}")]
    Root(String),
    /// A rule or a policy file cannot be applied as written.
    #[error("{0}")]
    Policy(String),
}
