//! The root's handle, and how host paths relate to it.

use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::fs::{self, Mode, OFlags};

use super::stamp::Identity;
use super::{Stamp, handle};
use crate::path;

pub(super) struct Root {
    pub(super) fd: OwnedFd,
    /// Canonical.
    pub(super) path: PathBuf,
    pub(super) identity: Identity,
    /// Whether to keep to the system calls that every Unix has.
    pub(super) portable: bool,
}

impl Root {
    /// `path` was canonical once. A link that has since taken a place in it is not followed.
    pub(super) fn open(path: &Path, portable: bool) -> std::io::Result<Self> {
        let fd = fs::open(path, OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
        if location(&fd).map_or_else(|| path.canonicalize(), Ok)? != path {
            return Err(std::io::Error::other("it now leads through a symlink"));
        }
        let identity = Stamp::from(fs::fstat(&fd)?).identity;
        let portable = portable || !handle::has_openat2(fd.as_fd());
        Ok(Self { fd, path: path.into(), identity, portable })
    }

    /// The same directory, where it has been moved to.
    pub(super) fn follow(&self) -> Option<Self> {
        Self::open(&location(&self.fd)?, self.portable).ok().filter(|moved| moved.identity == self.identity)
    }
}

#[cfg(target_vendor = "apple")]
fn location(fd: &OwnedFd) -> Option<PathBuf> {
    use std::os::unix::ffi::OsStringExt;
    Some(std::ffi::OsString::from_vec(fs::getpath(fd).ok()?.into_bytes()).into())
}

#[cfg(not(target_vendor = "apple"))]
fn location(fd: &OwnedFd) -> Option<PathBuf> {
    use std::os::fd::AsRawFd;
    std::fs::read_link(format!("/proc/self/fd/{}", fd.as_raw_fd())).ok()
}

/// What follows one of a directory's host `spellings` in the absolute `text`.
pub(super) fn strip_host_path<'a>(spellings: &[PathBuf], text: &'a str) -> Option<&'a str> {
    fn skip_separators(mut rest: &str) -> &str {
        while let Some(after) = rest.strip_prefix('/').or_else(|| rest.strip_prefix("./")) {
            rest = after;
        }
        rest
    }
    spellings.iter().filter(|_| text.starts_with('/')).find_map(|spelling| {
        let mut names = path::names(spelling.to_str()?);
        names.try_fold(skip_separators(text), |rest, name| path::strip_dir(rest, name).map(skip_separators))
    })
}

/// The paths under `root` at which a host file is found: its own name, and its target if it is a
/// link. It need not exist yet.
pub(super) fn places_under(root: &Path, file: &Path) -> Vec<String> {
    let resolved_from = |skip: usize| {
        file.ancestors().skip(skip).find_map(|above| {
            let rest = file.strip_prefix(above).ok()?;
            Some(above.canonicalize().ok()?.components().chain(rest.components()).collect::<PathBuf>())
        })
    };
    let place = |real: PathBuf| Some(real.strip_prefix(root).ok()?.to_string_lossy().into_owned());
    [0, 1].into_iter().filter_map(resolved_from).filter_map(place).collect()
}
