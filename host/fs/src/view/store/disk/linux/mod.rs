//! The disk on Linux, which can open a whole path safely in one call and report every change.

mod inotify;
mod mount_table;

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};

pub(super) use inotify::watch;
pub(in crate::view) use inotify::{flush_changes, wait_for_changes};
use rustix::fs::{self, FileType, Mode, OFlags, ResolveFlags, StatFs};
use rustix::io::{Errno, retry_on_intr};

use crate::fault::Fault;

/// File systems that only this kernel changes: ext4, XFS, Btrfs, tmpfs, overlayfs, F2FS, bcachefs, ramfs.
const LOCAL: [u32; 8] =
    [0xef53, 0x5846_5342, 0x9123_683e, 0x0102_1994, 0x794c_7630, 0xf2f5_2010, 0xca45_1a4e, 0x8584_58f6];
/// NFS, whose client checks a directory's times when it is opened, and ZFS.
const OTHERS_WITH_DIR_TIMES: [u32; 2] = [0x6969, 0x2fc1_2fc1];
const PATH_MAX: usize = 4096;

/// Opens a whole path in one call that follows no symlink. None if the path is too long for that.
pub(super) fn open_beneath(
    from: BorrowedFd<'_>,
    path: &str,
    flags: OFlags,
) -> Option<Result<OwnedFd, Errno>> {
    let resolve = ResolveFlags::BENEATH | ResolveFlags::NO_SYMLINKS;
    (path.len() < PATH_MAX).then(|| retry_on_intr(|| fs::openat2(from, path, flags, Mode::empty(), resolve)))
}

/// Lists a directory with no allocation for each entry.
pub(super) fn read_names(
    dir: BorrowedFd<'_>,
    mut each: impl FnMut(&CStr, FileType) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut buffer = [MaybeUninit::uninit(); 32 << 10];
    let mut names = fs::RawDir::new(dir, &mut buffer);
    while let Some(entry) = names.next().transpose()? {
        each(entry.file_name(), entry.file_type())?;
    }
    Ok(())
}

fn proc_path(fd: BorrowedFd<'_>) -> String {
    format!("/proc/self/fd/{}", fd.as_raw_fd())
}

/// Where an open directory is now.
pub(super) fn location(fd: BorrowedFd<'_>) -> Option<PathBuf> {
    std::fs::read_link(proc_path(fd)).ok()
}

fn is_local_type(file_system: StatFs) -> bool {
    LOCAL.contains(&(file_system.f_type as u32))
}

pub(super) fn has_dir_times(dir: BorrowedFd<'_>) -> bool {
    fs::fstatfs(dir)
        .is_ok_and(|found| OTHERS_WITH_DIR_TIMES.contains(&(found.f_type as u32)) || is_local_type(found))
}

/// Whether only this kernel changes a directory, so that its times move with each change of its names.
pub(in crate::view) fn is_local(dir: &Path) -> bool {
    fs::statfs(dir).is_ok_and(is_local_type)
}
