//! A directory of a repository, held open. No path below it passes through a symlink or `..`.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "stores make the system calls")]

use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{self, CWD, Mode, OFlags};
use rustix::io::retry_on_intr;
use rustix::path::Arg;

use super::unreadable;
use crate::fault::Fault;
use crate::view::store::{FileBytes, Stamp, found};
use crate::{Kind, path};

const READ: OFlags = OFlags::RDONLY.union(OFlags::CLOEXEC).union(OFlags::NOFOLLOW).union(OFlags::NOCTTY);

pub(super) struct Dir(OwnedFd);

/// Opening a FIFO does not wait for its writer.
fn open(from: impl std::os::fd::AsFd, name: impl Arg + Copy, flags: OFlags) -> Result<OwnedFd, Fault> {
    Ok(retry_on_intr(|| fs::openat(&from, name, READ | OFlags::NONBLOCK | flags, Mode::empty()))?)
}

impl Dir {
    /// `path` is canonical.
    pub(super) fn open(path: &Path) -> Result<Self, Fault> {
        open(CWD, path, OFlags::DIRECTORY).map(Self)
    }

    pub(super) fn dir(&self, path: &str) -> Result<Self, Fault> {
        self.open_below(path, OFlags::DIRECTORY).map(Self)
    }

    /// Anything but a regular file is gone.
    pub(super) fn file(&self, path: &str) -> Result<(OwnedFd, Stamp), Fault> {
        let file = self.open_below(path, OFlags::empty())?;
        let stamp = Stamp::from(fs::fstat(&file)?);
        if stamp.kind == Kind::File { Ok((file, stamp)) } else { Err(Fault::Gone) }
    }

    /// A whole file of at most `most` bytes. None if there is no such file.
    pub(super) fn read(&self, path: &str, most: usize) -> Result<Option<Vec<u8>>, Fault> {
        let Some((file, stamp)) = found(self.file(path))? else { return Ok(None) };
        if stamp.size > most as u64 {
            return Err(unreadable(format!("the repository's {path} is over the limit of {most} bytes")));
        }
        let mut bytes = vec![0; stamp.size as usize];
        let count = file.read_at(&mut bytes, 0)?;
        bytes.truncate(count);
        Ok(Some(bytes))
    }

    /// The same, as text.
    pub(super) fn read_text(&self, path: &str, most: usize) -> Result<Option<String>, Fault> {
        Ok(self.read(path, most)?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    pub(super) fn stamp(&self) -> Result<Stamp, Fault> {
        Ok(fs::fstat(&self.0)?.into())
    }

    pub(super) fn for_each_name(&self, mut each: impl FnMut(&str) -> Result<(), Fault>) -> Result<(), Fault> {
        fs::Dir::read_from(&self.0)?
            .try_for_each(|entry| entry?.file_name().to_str().map_or(Ok(()), &mut each))
    }

    fn open_below(&self, path: &str, flags: OFlags) -> Result<OwnedFd, Fault> {
        if path.split('/').any(|name| name == "..") {
            return Err(Fault::Gone);
        }
        let (dirs, name) = path::split(path);
        let mut at = None;
        for dir in path::names(dirs) {
            at = Some(open(at.as_ref().unwrap_or(&self.0), dir, OFlags::DIRECTORY)?);
        }
        open(at.as_ref().unwrap_or(&self.0), name, flags)
    }
}
