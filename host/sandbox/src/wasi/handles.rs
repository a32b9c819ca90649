//! What a guest's file handles hold. None holds a descriptor of the host's: each use goes through
//! the view again by path, so it obeys the policy as it then stands.

use std::sync::Arc;
use std::time::Instant;

use transom_fs::{Error, FileId, Kind};
use wasmtime_wasi::p2::bindings::filesystem::types::{DescriptorStat, ErrorCode};

use crate::allowance::Share;

pub(super) struct Opened {
    /// Its real location.
    pub(super) path: Arc<str>,
    /// None for a directory.
    pub(super) file: Option<FileId>,
    /// None for the root that every guest is given.
    pub(super) _share: Option<Share>,
    /// The name that the guest last read from its listing.
    pub(super) last_listed: Arc<std::sync::Mutex<String>>,
    pub(super) last_stat: Option<LastStat>,
}

impl Opened {
    pub(super) fn new(path: &str, file: Option<FileId>, share: Option<Share>) -> Self {
        Self { path: path.into(), file, _share: share, last_listed: Arc::default(), last_stat: None }
    }
}

/// libc's `stat` is two calls: for the inode number, with no link followed, and then for the rest.
/// Unless the entry is a link, the first has found all that the second needs.
pub(super) struct LastStat {
    /// Hashed, so that no handle holds a long one.
    pub(super) path: blake3::Hash,
    pub(super) stat: DescriptorStat,
    pub(super) at: Instant,
}

pub(super) struct Listing {
    pub(super) dir: Arc<str>,
    pub(super) names: std::vec::IntoIter<(String, Kind)>,
    /// When the guest last read it. None once it has been set aside, so that its names may be stale.
    pub(super) last_read: Option<Instant>,
    pub(super) last_listed: Arc<std::sync::Mutex<String>>,
    pub(super) _share: Share,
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
