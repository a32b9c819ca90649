//! The disk on macOS and other systems. They have no way to wait for all change events so far, so
//! nothing is watched, and the index checks each file by `stat`.

use std::os::fd::{BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rustix::fs::OFlags;
use rustix::io::Errno;

pub(super) use super::calls::read_names;
use crate::view::store::{ChangeFeed, Watch};

pub(super) fn open_beneath(_: BorrowedFd<'_>, _: &str, _: OFlags) -> Option<Result<OwnedFd, Errno>> {
    None
}

#[cfg(target_vendor = "apple")]
pub(super) fn location(fd: BorrowedFd<'_>) -> Option<PathBuf> {
    use std::os::unix::ffi::OsStringExt;
    Some(std::ffi::OsString::from_vec(rustix::fs::getpath(fd).ok()?.into_bytes()).into())
}

#[cfg(not(target_vendor = "apple"))]
pub(super) fn location(_: BorrowedFd<'_>) -> Option<PathBuf> {
    None
}

#[cfg(target_vendor = "apple")]
pub(super) fn has_dir_times(dir: BorrowedFd<'_>) -> bool {
    let name = rustix::fs::fstatfs(dir).map(|found| found.f_fstypename.map(|letter| letter as u8));
    name.is_ok_and(|name| name.starts_with(b"apfs\0") || name.starts_with(b"hfs\0"))
}

#[cfg(not(target_vendor = "apple"))]
pub(super) fn has_dir_times(_: BorrowedFd<'_>) -> bool {
    false
}

pub(in crate::view) fn is_local(_: &Path) -> bool {
    false
}

pub(super) fn watch(_: BorrowedFd<'_>, _: &Path, _: &Arc<ChangeFeed>, _: &str) -> Option<Watch> {
    None
}

pub(in crate::view) fn flush_changes() {}

pub(in crate::view) fn wait_for_changes(timeout: Duration) -> bool {
    std::thread::sleep(timeout);
    false
}
