//! System calls relative to a directory's handle. None follows a symlink or waits on a FIFO.

use std::ffi::CStr;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags};
use rustix::io::{Errno, retry_on_intr};
use rustix::path::Arg;

use super::platform;
use crate::Kind;
use crate::fault::Fault;
use crate::view::store::stamp::kind_of;
use crate::view::store::{EachEntry, FileBytes, Stamp, StoredFile, found};

pub(super) const READ: OFlags =
    OFlags::RDONLY.union(OFlags::CLOEXEC).union(OFlags::NONBLOCK).union(OFlags::NOCTTY);
pub(super) const DIRECTORY: OFlags = READ.union(OFlags::DIRECTORY).union(OFlags::NOFOLLOW);

impl From<Errno> for Fault {
    fn from(errno: Errno) -> Self {
        match errno {
            Errno::NOENT | Errno::NOTDIR | Errno::LOOP | Errno::NXIO | Errno::NAMETOOLONG => Self::Gone,
            Errno::ACCESS | Errno::PERM => Self::Forbidden,
            _ => Self::Unreadable(errno.to_string().into()),
        }
    }
}

/// Opens the directory at `path` under `from`. The path holds only real names.
pub(super) fn open_dir(from: BorrowedFd<'_>, path: &str, portable: bool) -> Result<OwnedFd, Fault> {
    let path = if path.is_empty() { "." } else { path };
    if !portable && let Some(opened) = platform::open_beneath(from, path, DIRECTORY) {
        return Ok(opened?);
    }
    let mut at: Option<OwnedFd> = None;
    for name in path.split('/') {
        let from = at.as_ref().map_or(from, AsFd::as_fd);
        at = Some(retry_on_intr(|| fs::openat(from, name, DIRECTORY, Mode::empty()))?);
    }
    at.ok_or(Fault::Gone)
}

pub(in crate::view) fn stat(dir: BorrowedFd<'_>, name: impl Arg) -> Result<Stamp, Fault> {
    Ok(fs::statat(dir, name, AtFlags::SYMLINK_NOFOLLOW)?.into())
}

/// Lists a directory whose handle has not been listed before.
pub(super) fn list(dir: BorrowedFd<'_>, portable: bool, each: EachEntry<'_>) -> Result<(), Fault> {
    let with_kind = |name: &CStr, file_type| {
        let kind = match file_type {
            _ if matches!(name.to_bytes(), b"." | b"..") => None,
            // An entry that cannot be described is still listed, so that a walk reports it.
            FileType::Unknown => found(stat(dir, name)).map_or(Some(Kind::Other), |stamp| Some(stamp?.kind)),
            known => Some(kind_of(known)),
        };
        kind.map_or(Ok(()), |kind| each(name.to_bytes(), kind))
    };
    if portable { read_names(dir, with_kind) } else { platform::read_names(dir, with_kind) }
}

pub(super) fn read_names(
    dir: BorrowedFd<'_>,
    mut each: impl FnMut(&CStr, FileType) -> Result<(), Fault>,
) -> Result<(), Fault> {
    fs::Dir::read_from(dir)?.try_for_each(|entry| {
        let entry = entry?;
        each(entry.file_name(), entry.file_type())
    })
}

pub(in crate::view) fn open_file(dir: BorrowedFd<'_>, name: impl Arg + Copy) -> Result<StoredFile, Fault> {
    regular_file(retry_on_intr(|| fs::openat(dir, name, READ | OFlags::NOFOLLOW, Mode::empty()))?)
}

pub(super) fn regular_file(fd: OwnedFd) -> Result<StoredFile, Fault> {
    let stamp = Stamp::from(fs::fstat(&fd)?);
    if stamp.kind == Kind::File { Ok(StoredFile { stamp, bytes: Box::new(fd) }) } else { Err(Fault::Gone) }
}

impl FileBytes for OwnedFd {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize, Fault> {
        let mut filled = 0;
        while filled < buffer.len() {
            let at = offset + filled as u64;
            match retry_on_intr(|| rustix::io::pread(self, &mut buffer[filled..], at))? {
                0 => break,
                count => filled += count,
            }
        }
        Ok(filled)
    }
}
