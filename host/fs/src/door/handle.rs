//! System calls relative to a directory's handle. None follows a symlink or waits on a FIFO.

use std::ffi::CStr;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags};
use rustix::io::{Errno, retry_on_intr};
use rustix::path::Arg;

use super::stamp::kind_of;
use super::{Entry, Stamp};
use crate::Error;

const READ: OFlags = OFlags::RDONLY.union(OFlags::CLOEXEC).union(OFlags::NONBLOCK).union(OFlags::NOCTTY);
const DIRECTORY: OFlags = READ.union(OFlags::DIRECTORY).union(OFlags::NOFOLLOW);

/// Why the system could not reach an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// It is not there, or something of another kind has taken its place.
    Gone,
    Refused(Errno),
}

impl From<Errno> for Fault {
    fn from(errno: Errno) -> Self {
        match errno {
            Errno::NOENT | Errno::NOTDIR | Errno::LOOP | Errno::NXIO | Errno::NAMETOOLONG => Self::Gone,
            _ => Self::Refused(errno),
        }
    }
}

impl Fault {
    /// The error for a path that a request named.
    pub(crate) fn at(self, path: &str) -> Error {
        let (nearest, path) = (crate::path::shown(crate::path::split(path).0), crate::path::shown(path));
        match self {
            Self::Gone => Error::NotFound { path, nearest },
            Self::Refused(Errno::ACCESS | Errno::PERM) => {
                Error::AccessDenied { path, reason: "the operating system refuses it".into() }
            }
            Self::Refused(errno) => {
                Error::Other(format!("{} cannot be read: {errno}", crate::escape::quoted(&path)))
            }
        }
    }
}

/// Opens the directory at `path` under `from`. The path holds only real names.
pub(super) fn open_dir(from: BorrowedFd<'_>, path: &str, portable: bool) -> Result<OwnedFd, Fault> {
    let path = if path.is_empty() { "." } else { path };
    if let Some(opened) = open_beneath(from, path, DIRECTORY, portable) {
        return Ok(opened?);
    }
    let mut at: Option<OwnedFd> = None;
    for name in path.split('/') {
        let from = at.as_ref().map_or(from, AsFd::as_fd);
        at = Some(retry_on_intr(|| fs::openat(from, name, DIRECTORY, Mode::empty()))?);
    }
    at.ok_or(Fault::Gone)
}

/// Opens a whole path in one call that follows no symlink. None where there is no such call.
fn open_beneath(
    from: BorrowedFd<'_>,
    path: &str,
    flags: OFlags,
    portable: bool,
) -> Option<Result<OwnedFd, Errno>> {
    #[cfg(target_os = "linux")]
    if !portable && path.len() < 4096 {
        let resolve = fs::ResolveFlags::BENEATH | fs::ResolveFlags::NO_SYMLINKS;
        return Some(retry_on_intr(|| fs::openat2(from, path, flags, Mode::empty(), resolve)));
    }
    let _ = (from, path, flags, portable);
    None
}

/// Old kernels lack `openat2`, and some sandboxes block it.
pub(super) fn has_openat2(dir: BorrowedFd<'_>) -> bool {
    open_beneath(dir, ".", DIRECTORY, false).is_some_and(|opened| opened.is_ok())
}

pub(super) fn stat(dir: BorrowedFd<'_>, name: impl Arg) -> Result<Stamp, Fault> {
    Ok(fs::statat(dir, name, AtFlags::SYMLINK_NOFOLLOW)?.into())
}

/// The entries of a newly opened directory, in byte order and not yet judged.
pub(super) fn list(dir: BorrowedFd<'_>, portable: bool) -> Result<Vec<Entry>, Fault> {
    let mut entries = Vec::with_capacity(32);
    read_names(dir, portable, |name, file_type| {
        let kind = match file_type {
            _ if matches!(name.to_bytes(), b"." | b"..") => None,
            FileType::Unknown => stat(dir, name).ok().map(|stamp| stamp.kind),
            known => Some(kind_of(known)),
        };
        entries.extend(kind.map(|kind| Entry::unjudged(name.to_bytes(), kind)));
    })?;
    entries.sort_unstable_by(|a, b| a.name().cmp(b.name()));
    // A rename during the listing can show a name twice.
    entries.dedup_by(|a, b| a.name() == b.name() && !a.has_bad_name() && !b.has_bad_name());
    Ok(entries)
}

fn read_names(
    dir: BorrowedFd<'_>,
    portable: bool,
    mut each: impl FnMut(&CStr, FileType),
) -> Result<(), Errno> {
    #[cfg(target_os = "linux")]
    if !portable {
        let mut buffer = [std::mem::MaybeUninit::uninit(); 32 << 10];
        let mut names = fs::RawDir::new(dir, &mut buffer);
        while let Some(entry) = names.next().transpose()? {
            each(entry.file_name(), entry.file_type());
        }
        return Ok(());
    }
    let _ = portable;
    fs::Dir::read_from(dir)?
        .try_for_each(|entry| entry.map(|entry| each(entry.file_name(), entry.file_type())))
}

/// A regular file, open for reading.
pub(crate) struct OpenFile {
    fd: OwnedFd,
    pub(crate) stamp: Stamp,
}

pub(super) fn open_file(dir: BorrowedFd<'_>, name: impl Arg + Copy) -> Result<OpenFile, Fault> {
    regular(retry_on_intr(|| fs::openat(dir, name, READ | OFlags::NOFOLLOW, Mode::empty()))?)
}

/// As [`open_file`], for a whole path. None where that takes a step for each directory.
pub(super) fn open_file_beneath(
    from: BorrowedFd<'_>,
    path: &str,
    portable: bool,
) -> Option<Result<OpenFile, Fault>> {
    open_beneath(from, path, READ, portable).map(|opened| regular(opened?))
}

fn regular(fd: OwnedFd) -> Result<OpenFile, Fault> {
    let stamp = Stamp::from(fs::fstat(&fd)?);
    if stamp.kind == crate::Kind::File { Ok(OpenFile { fd, stamp }) } else { Err(Fault::Gone) }
}

impl OpenFile {
    /// Fills `buffer` from `offset`, and comes short only at the end of the file.
    pub(crate) fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize, Fault> {
        let mut filled = 0;
        while filled < buffer.len() {
            let at = offset + filled as u64;
            match retry_on_intr(|| rustix::io::pread(&self.fd, &mut buffer[filled..], at))? {
                0 => break,
                count => filled += count,
            }
        }
        Ok(filled)
    }
}
