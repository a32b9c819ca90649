//! What the stores that an embedder fills have in common: their paths, times and bytes.

use std::ops::Range;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use super::{FileBytes, Identity};
use crate::fault::Fault;
use crate::{Error, limits, path};

/// No directory here is ever moved, so its path alone tells it from the others.
pub(super) const DIR_IDENTITY: Identity = (u64::MAX, 0);

/// The identity of a file's version, on a device that no disk has.
pub(super) fn file_identity(version: u64) -> Identity {
    (u64::MAX, version)
}

/// The path in a store that an embedder means. A leading `/` is the store's top.
pub(super) fn normalize(given: &str) -> Result<String, Error> {
    limits::PATH_BYTES.check(given.len())?;
    let names: Vec<_> = path::names(given).collect();
    limits::PATH_DEPTH.check(names.len())?;
    if given.contains('\0') || names.contains(&"..") {
        return Err(Error::invalid_request("path", format!("{given:?} holds a NUL or `..`")));
    }
    Ok(names.join("/"))
}

/// The keys that start with `dir/`, in a map that is sorted by bytes. `0` is the byte after `/`.
pub(super) fn keys_under(dir: &str) -> Range<String> {
    format!("{dir}/")..format!("{dir}0")
}

pub(super) fn nanos_since_1970(time: SystemTime) -> i128 {
    match time.duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as i128,
        Err(before) => -(before.duration().as_nanos() as i128),
    }
}

impl<T: AsRef<[u8]> + Send + Sync> FileBytes for Arc<T> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize, Fault> {
        let rest = usize::try_from(offset).ok().and_then(|at| T::as_ref(self).get(at..)).unwrap_or_default();
        let count = rest.len().min(buffer.len());
        buffer[..count].copy_from_slice(&rest[..count]);
        Ok(count)
    }
}
