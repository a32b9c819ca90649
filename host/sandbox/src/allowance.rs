//! The bound on a guest's open files.
//!
//! A guest may hold a number of handles, and a number of bytes behind them in paths and listings.
//! Each handle owns a [`Share`] of both, so closing it, or dropping the store, gives them back. A
//! large share also counts toward the memory of the whole host.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use transom_fs::{Charge, MemoryBudget, Purpose};
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use crate::limits::OPEN_FILE_BYTES;

/// A smaller share is not worth the lock on the host's budget.
const LARGE_SHARE: usize = 64 << 10;

/// What one guest may still open.
pub(crate) struct Allowance {
    handles: AtomicUsize,
    bytes: AtomicUsize,
}

/// One handle's part of an [`Allowance`], given back when it is dropped.
pub(crate) struct Share {
    of: Arc<Allowance>,
    bytes: usize,
    _charge: Option<Charge>,
}

impl Allowance {
    pub(crate) fn new(handles: usize) -> Arc<Self> {
        Arc::new(Self { handles: handles.into(), bytes: OPEN_FILE_BYTES.into() })
    }

    /// WASI has no code for too many open files, and a quota is the nearest.
    pub(crate) fn take(
        self: &Arc<Self>,
        bytes: usize,
        budget: impl FnOnce() -> Option<MemoryBudget>,
    ) -> Result<Share, ErrorCode> {
        // A store runs one call at a time, so nothing comes between the check and the taking.
        if self.handles.load(Relaxed) == 0 || self.bytes.load(Relaxed) < bytes {
            return Err(ErrorCode::Quota);
        }
        self.handles.fetch_sub(1, Relaxed);
        self.bytes.fetch_sub(bytes, Relaxed);
        let mut charge =
            (bytes > LARGE_SHARE).then(budget).flatten().map(|budget| budget.charge(Purpose::Kept));
        charge.iter_mut().for_each(|charge| charge.set(bytes));
        Ok(Share { of: self.clone(), bytes, _charge: charge })
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.of.handles.fetch_add(1, Relaxed);
        self.of.bytes.fetch_add(self.bytes, Relaxed);
    }
}
