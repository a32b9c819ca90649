//! The bound on a guest's open files.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use crate::limits::OPEN_FILE_BYTES;

/// What one guest may still open.
pub(crate) struct Allowance {
    handles: AtomicUsize,
    bytes: AtomicUsize,
}

/// One handle's part of an [`Allowance`], given back when it is dropped.
pub(crate) struct Share {
    of: Arc<Allowance>,
    bytes: usize,
}

impl Allowance {
    pub(crate) fn new(handles: usize) -> Arc<Self> {
        Arc::new(Self { handles: handles.into(), bytes: OPEN_FILE_BYTES.into() })
    }

    /// WASI has no code for too many open files, and a quota is the nearest.
    pub(crate) fn take(self: &Arc<Self>, bytes: usize) -> Result<Share, ErrorCode> {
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
