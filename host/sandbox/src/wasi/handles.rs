//! What a guest's file handles hold. None holds a descriptor of the host's: each use goes through
//! the view again by path, so it obeys the policy as it then stands.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use transom_fs::{Error, FileId, Kind};
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use crate::limits::OPEN_FILE_BYTES;

/// What one guest may still open.
pub(crate) struct Allowance {
    handles: AtomicUsize,
    bytes: AtomicUsize,
}

/// One handle's part of an [`Allowance`], given back when it is dropped.
pub(super) struct Share {
    of: Arc<Allowance>,
    bytes: usize,
}

impl Allowance {
    pub(crate) fn new(handles: usize) -> Arc<Self> {
        Arc::new(Self { handles: handles.into(), bytes: OPEN_FILE_BYTES.into() })
    }

    /// WASI has no code for too many open files, and a quota is the nearest.
    pub(super) fn take(self: &Arc<Self>, bytes: usize) -> Result<Share, ErrorCode> {
        // A store runs one call at a time, so nothing comes between the check and the taking.
        if self.handles.load(Relaxed) == 0 || self.bytes.load(Relaxed) < bytes {
            return Err(ErrorCode::Quota);
        }
        self.handles.fetch_sub(1, Relaxed);
        self.bytes.fetch_sub(bytes, Relaxed);
        Ok(Share { of: self.clone(), bytes })
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.of.handles.fetch_add(1, Relaxed);
        self.of.bytes.fetch_add(self.bytes, Relaxed);
    }
}

pub(super) struct Opened {
    /// Its real location.
    pub(super) path: Arc<str>,
    /// None for a directory.
    pub(super) file: Option<FileId>,
    /// None for the root that every guest is given.
    pub(super) _share: Option<Share>,
    /// The name that the guest last read from its listing.
    pub(super) last_listed: Arc<std::sync::Mutex<String>>,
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
