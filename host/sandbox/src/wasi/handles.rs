//! What a guest's open file or directory holds, and the error codes that it gets.
//!
//! No handle holds a descriptor of the host's. It holds a path, which each use takes through the view
//! again, so it obeys the policy as it then stands and no guest can use up the host's descriptors.

use std::sync::Arc;

use transom_fs::{Error, FileId, Files, Kind, View};
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use super::Freshness;
use crate::allowance::Share;

pub(super) struct Opened {
    /// Its real location.
    pub(super) path: Arc<str>,
    /// None for a directory.
    pub(super) file: Option<FileId>,
    /// None for the root that every guest is given.
    pub(super) share: Option<Share>,
}

/// Operates on the files of the view that holds `path`.
pub(super) fn with_files<T>(
    view: &View,
    freshness: &Freshness,
    path: &str,
    operate: impl FnOnce(&mut Files, &str) -> Result<T, Error>,
) -> Result<T, Error> {
    let absent = || Error::Other("the operator has given no Python path".into());
    // They are taken out, since a hook may block for longer than the run lasts.
    let mut known = std::mem::take(&mut *freshness.known_dirs());
    let answer =
        view.for_file(path).ok_or_else(absent)?.with_files_after(&mut known, |files| operate(files, path));
    *freshness.known_dirs() = known;
    answer
}

pub(super) fn error_code(error: Error) -> ErrorCode {
    match error {
        Error::NotFound { .. } => ErrorCode::NoEntry,
        Error::NotADirectory { .. } => ErrorCode::NotDirectory,
        Error::NotAFile { kind: Kind::Dir, .. } => ErrorCode::IsDirectory,
        Error::NotAFile { kind: Kind::Symlink, .. } => ErrorCode::Loop,
        Error::NotAFile { .. } => ErrorCode::Unsupported,
        Error::AccessDenied { .. } => ErrorCode::Access,
        Error::OutsideRoot { .. } => ErrorCode::NotPermitted,
        Error::InvalidPattern { .. } | Error::InvalidRequest { .. } => ErrorCode::Invalid,
        Error::LimitExceeded { .. } => ErrorCode::NameTooLong,
        Error::NotText { .. } | Error::TimedOut | Error::Cancelled | Error::Other(_) => ErrorCode::Io,
    }
}
